---
# An image for AWX, with this checkout in it: ansible-galaxy collection build && ansible-builder build -t tfrig
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter: {package_system: python3.12, python_path: /usr/bin/python3.12}
  ansible_core: {package_pip: ansible-core<2.20}  # The last for hosts with Python 3.8.
  ansible_runner: {package_pip: ansible-runner}
  system: [openssh-clients]
  galaxy:
    collections:
      - {name: collections/tfrig-stack-0.2.0.tar.gz, type: file}
additional_build_files:
  - {src: tfrig-stack-0.2.0.tar.gz, dest: collections}

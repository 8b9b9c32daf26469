---
# The Pythons for `python: auto`, best first. 3.12 leads because the most packages have wheels for it.
pythons: ["3.12", "3.11", "3.10", "3.13", "3.14", "3.9", "3.8", "3.7", "3.6"]

# The programs that fill a host's store. They are locked and hashed like everything else.
installers:
  uv: {source: pypi, version: 0.13.15}
  micromamba: {source: conda, version: 2.9.0}

# The programs that the controller takes from conda-forge.
programs:
  skopeo: 1.22.0

# The glibc of each OS, for declared hardware that names an OS and no glibc.
glibc:
  ubuntu-16.04: "2.23"
  ubuntu-18.04: "2.27"
  ubuntu-20.04: "2.31"
  ubuntu-22.04: "2.35"
  ubuntu-24.04: "2.39"
  ubuntu-26.04: "2.43"
  debian-11: "2.31"
  debian-12: "2.36"
  debian-13: "2.41"
  centos-7: "2.17"
  rhel-7: "2.17"
  centos-8: "2.28"
  rhel-8: "2.28"
  rocky-8: "2.28"
  almalinux-8: "2.28"
  centos-9: "2.34"
  rhel-9: "2.34"
  rocky-9: "2.34"
  almalinux-9: "2.34"
codenames:
  {xenial: ubuntu-16.04, bionic: ubuntu-18.04, focal: ubuntu-20.04, jammy: ubuntu-22.04, noble: ubuntu-24.04,
   resolute: ubuntu-26.04, bullseye: debian-11, bookworm: debian-12, trixie: debian-13}

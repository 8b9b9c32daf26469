---
# NVIDIA's real libraries under the sonames that TensorFlow asks for, in versions that it must not get.
- name: Put another CUDA on the PATH and in the loader's cache
  hosts: all
  gather_facts: false
  vars:
    ansible_user: root
    staging: "{{ tfrig_lock_dir | dirname }}/other-cuda"
    cudnn_major: "{{ (tfrig_tensorflow | tfrig.stack.plan(hardware)).components.cudnn | split('.') | first }}"
    hardware:
      gpus: [{vendor: nvidia, arch: "7.5"}]
    other_cudnn:
      "8": nvidia-cudnn-cu11==8.5.0.96
      "9": nvidia-cudnn-cu12==9.0.0.312
  tasks:
    - name: Unpack NVIDIA's wheels on the controller
      ansible.builtin.pip:
        name:
          - "{{ other_cudnn[cudnn_major] }}"
          - nvidia-cuda-cupti-cu12==12.0.146
          - nvidia-cuda-nvcc-cu12==12.0.140
          - nvidia-cuda-runtime-cu11==11.7.99
          - nvidia-cuda-runtime-cu12==12.0.146
        extra_args: --no-deps --no-cache-dir --upgrade --target {{ staging | quote }}
      vars:
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: Copy them into the container
      ansible.builtin.command:
        argv: [docker, cp, "{{ staging }}/nvidia", "{{ inventory_hostname }}:/usr/local/nvidia"]
      vars:
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      changed_when: true

    - name: Link the compiler where XLA looks by default, and into the PATH
      ansible.builtin.file:
        src: "{{ item.src }}"
        dest: "{{ item.dest }}"
        state: link
      loop:
        - {src: /usr/local/nvidia/cuda_nvcc, dest: /usr/local/cuda}
        - {src: /usr/local/cuda/bin/ptxas, dest: /usr/local/bin/ptxas}

    - name: Name the libraries to the loader
      ansible.builtin.copy:
        dest: /etc/ld.so.conf.d/other-cuda.conf
        content: |
          /usr/local/nvidia/cuda_cupti/lib
          /usr/local/nvidia/cuda_runtime/lib
          /usr/local/nvidia/cudnn/lib
        mode: "0644"

    - name: Rebuild the loader's cache
      ansible.builtin.command: /sbin/ldconfig
      changed_when: true

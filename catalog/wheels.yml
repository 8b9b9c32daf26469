---
# What each wheel needs, as read from the wheel. `python -m tools.add_release VERSION` writes this file.
# `versions` gives each release's Pythons. Releases whose wheels agree in all else share an entry.

- package: intel-tensorflow
  arch: x86_64
  versions:
    1.12.0: ['3.6']
    1.13.1: ['3.6']
    1.13.2: ['3.6', '3.7']
    1.14.0: ['3.6', '3.7']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow
  arch: x86_64
  versions:
    1.15.0: ['3.6', '3.7']
    1.15.2: ['3.6', '3.7']
    2.0.0: ['3.6', '3.7']
    2.0.1: ['3.6', '3.7']
    2.1.0: ['3.6', '3.7']
    2.1.1: ['3.6', '3.7', '3.8']
    2.2.0: ['3.6', '3.7', '3.8']
    2.3.0: ['3.6', '3.7', '3.8']
    2.4.0: ['3.6', '3.7', '3.8']
    2.5.0: ['3.6', '3.7', '3.8', '3.9']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow
  arch: x86_64
  versions:
    2.6.0: ['3.6', '3.7', '3.8', '3.9']
    2.7.0: ['3.7', '3.8', '3.9']
  glibc: '2.12'
  glibcxx: 3.4.13
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow
  arch: x86_64
  versions:
    2.8.0: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.12'
  glibcxx: '3.4'
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow
  arch: x86_64
  versions:
    2.9.1: ['3.7', '3.8', '3.9', '3.10']
    2.10.0: ['3.7', '3.8', '3.9', '3.10']
    2.11.0: ['3.7', '3.8', '3.9', '3.10']
    2.12.0: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: '3.4'
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow
  arch: x86_64
  versions:
    2.13.0: ['3.8', '3.9', '3.10', '3.11']
    2.14.0: ['3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow-avx512
  arch: x86_64
  versions:
    2.3.0: ['3.6', '3.7', '3.8']
    2.4.0: ['3.6', '3.7', '3.8']
    2.5.0: ['3.6', '3.7', '3.8', '3.9']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow-avx512
  arch: x86_64
  versions:
    2.6.0: ['3.6', '3.7', '3.8', '3.9']
    2.7.0: ['3.7', '3.8', '3.9']
  glibc: '2.12'
  glibcxx: 3.4.13
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow-avx512
  arch: x86_64
  versions:
    2.8.0: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.12'
  glibcxx: '3.4'
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow-avx512
  arch: x86_64
  versions:
    2.9.1: ['3.7', '3.8', '3.9', '3.10']
    2.10.0: ['3.7', '3.8', '3.9', '3.10']
    2.11.0: ['3.7', '3.8', '3.9', '3.10']
    2.12.0: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: '3.4'
  executable_stack: false
  links: []
  optional_links: []

- package: intel-tensorflow-avx512
  arch: x86_64
  versions:
    2.13.0: ['3.8', '3.9', '3.10', '3.11']
    2.14.0: ['3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow
  arch: aarch64
  versions:
    2.16.1: ['3.9', '3.10', '3.11', '3.12']
    2.16.2: ['3.9', '3.10', '3.11', '3.12']
    2.17.0: ['3.9', '3.10', '3.11', '3.12']
    2.17.1: ['3.9', '3.10', '3.11', '3.12']
    2.18.0: ['3.9', '3.10', '3.11', '3.12']
    2.18.1: ['3.9', '3.10', '3.11', '3.12']
    2.19.0: ['3.9', '3.10', '3.11', '3.12']
    2.19.1: ['3.9', '3.10', '3.11', '3.12']
    2.20.0: ['3.9', '3.10', '3.11', '3.12', '3.13']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow
  arch: aarch64
  versions:
    2.21.0: ['3.10', '3.11', '3.12', '3.13']
    2.22.0: ['3.10', '3.11', '3.12', '3.13', '3.14']
  glibc: '2.27'
  glibcxx: 3.4.22
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow
  arch: x86_64
  versions:
    1.1.0: ['3.6']
    1.2.0: ['3.6']
    1.2.1: ['3.6']
    1.3.0: ['3.6']
    1.4.0: ['3.6']
    1.4.1: ['3.6']
    1.5.0: ['3.6']
    1.5.1: ['3.6']
    1.6.0: ['3.6']
    1.7.0: ['3.6']
    1.7.1: ['3.6']
    1.8.0: ['3.6']
    1.9.0: ['3.6']
    1.10.0: ['3.6']
    1.10.1: ['3.6']
    1.11.0: ['3.6']
    1.12.0: ['3.6']
    1.12.2: ['3.6']
    1.12.3: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow
  arch: x86_64
  versions:
    1.13.1: ['3.6', '3.7']
    1.13.2: ['3.6', '3.7']
    1.14.0: ['3.6', '3.7']
  glibc: '2.23'
  glibcxx: 3.4.21
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow
  arch: x86_64
  versions:
    1.15.0: ['3.6', '3.7']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '10.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
    opens: [libcublas.so.10.0, libcuda.so.1, libcudart.so.10.0, libcudnn.so.7, libcufft.so.10.0, libcupti.so.10.0,
      libcurand.so.10.0, libcusolver.so.10.0, libcusparse.so.10.0]
    declares: {}
    tensorrt: 5.1.5

- package: tensorflow
  arch: x86_64
  versions:
    1.15.2: ['3.6', '3.7']
    1.15.3: ['3.6', '3.7']
    1.15.4: ['3.6', '3.7']
    1.15.5: ['3.6', '3.7']
    2.0.0: ['3.6', '3.7']
    2.0.1: ['3.6', '3.7']
    2.0.2: ['3.6', '3.7']
    2.0.3: ['3.6', '3.7']
    2.0.4: ['3.6', '3.7']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow
  arch: x86_64
  versions:
    2.1.0: ['3.6', '3.7']
    2.1.1: ['3.6', '3.7']
    2.1.2: ['3.6', '3.7']
    2.1.3: ['3.6', '3.7']
    2.1.4: ['3.6', '3.7']
    2.2.0: ['3.6', '3.7', '3.8']
    2.2.1: ['3.6', '3.7', '3.8']
    2.2.2: ['3.6', '3.7', '3.8']
    2.2.3: ['3.6', '3.7', '3.8']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '10.1'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.4'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.4'
    opens: [libcublas.so.10, libcuda.so.1, libcudart.so.10.1, libcudnn.so.7, libcufft.so.10, libcupti.so.10.1,
      libcurand.so.10, libcusolver.so.10, libcusparse.so.10]
    declares: {}
    tensorrt: 6.0.1

- package: tensorflow
  arch: x86_64
  versions:
    2.3.0: ['3.6', '3.7', '3.8']
    2.3.1: ['3.6', '3.7', '3.8']
    2.3.2: ['3.6', '3.7', '3.8']
    2.3.3: ['3.6', '3.7', '3.8']
    2.3.4: ['3.6', '3.7', '3.8']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '10.1'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['7.0']
        ptx_version: '6.4'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: []
        ptx_version: null
    opens: [libcublas.so.10, libcuda.so.1, libcudart.so.10.1, libcudnn.so.7, libcufft.so.10, libcupti.so.10.1,
      libcurand.so.10, libcusolver.so.10, libcusparse.so.10]
    declares: {}
    tensorrt: 6.0.1

- package: tensorflow
  arch: x86_64
  versions:
    2.4.0: ['3.6', '3.7', '3.8']
    2.4.1: ['3.6', '3.7', '3.8']
    2.4.2: ['3.6', '3.7', '3.8']
    2.4.3: ['3.6', '3.7', '3.8']
    2.4.4: ['3.6', '3.7', '3.8']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.0'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.0'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: []
        ptx_version: null
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.0'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.0, libcurand.so.10, libcusolver.so.10, libcusparse.so.11]
    declares: {}
    tensorrt: 7.1.3

- package: tensorflow
  arch: x86_64
  versions:
    2.5.0: ['3.6', '3.7', '3.8', '3.9']
    2.5.1: ['3.6', '3.7', '3.8', '3.9']
    2.5.2: ['3.6', '3.7', '3.8', '3.9']
    2.5.3: ['3.7', '3.8', '3.9']
    2.6.0: ['3.6', '3.7', '3.8', '3.9']
    2.6.1: ['3.6', '3.7', '3.8', '3.9']
    2.6.2: ['3.6', '3.7', '3.8', '3.9']
    2.6.3: ['3.7', '3.8', '3.9']
    2.6.4: ['3.7', '3.8', '3.9']
    2.6.5: ['3.7', '3.8', '3.9']
    2.7.0: ['3.7', '3.8', '3.9']
    2.7.1: ['3.7', '3.8', '3.9']
    2.7.2: ['3.7', '3.8', '3.9']
    2.7.3: ['3.7', '3.8', '3.9']
    2.7.4: ['3.7', '3.8', '3.9']
  glibc: '2.12'
  glibcxx: 3.4.13
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.2'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.2'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.2'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.2, libcurand.so.10, libcusolver.so.11, libcusparse.so.11]
    declares: {}
    tensorrt: 7.2.2

- package: tensorflow
  arch: x86_64
  versions:
    2.8.0: ['3.7', '3.8', '3.9', '3.10']
    2.8.1: ['3.7', '3.8', '3.9', '3.10']
    2.8.2: ['3.7', '3.8', '3.9', '3.10']
    2.8.3: ['3.7', '3.8', '3.9', '3.10']
    2.8.4: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.12'
  glibcxx: 3.4.13
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.2'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.2'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5']
        ptx: ['8.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.2'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.2, libcurand.so.10, libcusolver.so.11, libcusparse.so.11]
    declares: {}
    tensorrt: 7.2.2

- package: tensorflow
  arch: x86_64
  versions:
    2.9.0: ['3.7', '3.8', '3.9', '3.10']
    2.9.1: ['3.7', '3.8', '3.9', '3.10']
    2.9.2: ['3.7', '3.8', '3.9', '3.10']
    2.9.3: ['3.7', '3.8', '3.9', '3.10']
    2.10.0: ['3.7', '3.8', '3.9', '3.10']
    2.10.1: ['3.7', '3.8', '3.9', '3.10']
    2.11.0: ['3.7', '3.8', '3.9', '3.10']
    2.11.1: ['3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.2'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.2'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5']
        ptx: ['8.0']
        ptx_version: '7.0'
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.2'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.2, libcurand.so.10, libcusolver.so.11, libcusparse.so.11]
    declares: {}
    tensorrt: 7.2.2

- package: tensorflow
  arch: x86_64
  versions:
    2.12.0: ['3.8', '3.9', '3.10', '3.11']
    2.12.1: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.8'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.8'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5']
        ptx: ['8.0']
        ptx_version: '7.0'
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.8'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.8, libcurand.so.10, libcusolver.so.11, libcusparse.so.11]
    declares: {}
    tensorrt: 8.4.3

- package: tensorflow
  arch: x86_64
  versions:
    2.13.0: ['3.8', '3.9', '3.10', '3.11']
    2.13.1: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.8'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.8'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5']
        ptx: ['8.0']
        ptx_version: '7.1'
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.8'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.8, libcurand.so.10, libcusolver.so.11, libcusparse.so.11]
    declares: {}
    tensorrt: 8.4.3

- package: tensorflow
  arch: x86_64
  versions:
    2.14.0: ['3.9', '3.10', '3.11']
    2.14.1: ['3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '11.8'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.8'
      mlir:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5']
        ptx: ['8.0']
        ptx_version: '7.1'
      nccl:
        machine_code: ['3.5', '5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '7.8'
    opens: [libcublas.so.11, libcublasLt.so.11, libcuda.so.1, libcudart.so.11.0, libcudnn.so.8, libcufft.so.10,
      libcupti.so.11.8, libcusolver.so.11, libcusparse.so.11]
    declares: {cudnn: 8.7.0.84, nccl: 2.16.5}
    tensorrt: 8.4.3

- package: tensorflow
  arch: x86_64
  versions:
    2.15.0: ['3.9', '3.10', '3.11']
    2.15.0.post1: ['3.9', '3.10', '3.11']
    2.15.1: ['3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.2'
    cudnn: '8'
    kernels:
      cpp:
        machine_code: ['5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '8.1'
      mlir:
        machine_code: ['5.0', '6.0', '7.0', '7.5']
        ptx: ['8.0']
        ptx_version: '7.1'
      nccl:
        machine_code: ['5.0', '6.0', '7.0', '7.5', '8.0']
        ptx: ['8.0']
        ptx_version: '8.1'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.8, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2]
    declares: {cudnn: 8.9.4.25, nccl: 2.16.5}
    tensorrt: 8.6.1

- package: tensorflow
  arch: x86_64
  versions:
    2.16.1: ['3.9', '3.10', '3.11', '3.12']
    2.16.2: ['3.9', '3.10', '3.11', '3.12']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.3'
    cudnn: 8.9.6
    kernels:
      cpp:
        machine_code: ['5.0', '6.0', '7.0', '8.0', '9.0']
        ptx: ['9.0']
        ptx_version: '8.1'
      mlir:
        machine_code: ['5.0', '6.0', '7.0', '8.0']
        ptx: [9.0a]
        ptx_version: '8.0'
      nccl:
        machine_code: ['5.0', '6.0', '7.0', '8.0', '9.0']
        ptx: ['9.0']
        ptx_version: '8.1'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.8, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2]
    declares: {cudnn: 8.9.7.29, nccl: 2.19.3}
    tensorrt: 8.6.1

- package: tensorflow
  arch: x86_64
  versions:
    2.17.0: ['3.9', '3.10', '3.11', '3.12']
    2.17.1: ['3.9', '3.10', '3.11', '3.12']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.3'
    cudnn: 8.9.6
    kernels:
      cpp:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.1'
      mlir:
        machine_code: ['6.0', '7.0', '8.0', '8.9']
        ptx: [9.0a]
        ptx_version: '8.3'
      nccl:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.1'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.8, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2]
    declares: {cudnn: 8.9.7.29, nccl: 2.19.3}
    tensorrt: 8.6.1

- package: tensorflow
  arch: x86_64
  versions:
    2.18.0: ['3.9', '3.10', '3.11', '3.12']
    2.18.1: ['3.9', '3.10', '3.11', '3.12']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.5'
    cudnn: 9.3.0
    kernels:
      cpp:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
      mlir:
        machine_code: ['6.0', '7.0', '8.0', '8.9']
        ptx: [9.0a]
        ptx_version: '8.3'
      nccl:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.9, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2]
    declares: {cudnn: 9.3.0.75, nccl: 2.21.5}

- package: tensorflow
  arch: x86_64
  versions:
    2.19.0: ['3.9', '3.10', '3.11', '3.12']
    2.19.1: ['3.9', '3.10', '3.11', '3.12']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.5'
    cudnn: 9.3.0
    kernels:
      cpp:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
      mlir:
        machine_code: ['6.0', '7.0', '8.0', '8.9']
        ptx: [9.0a]
        ptx_version: '8.5'
      nccl:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.9, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2]
    declares: {cudnn: 9.3.0.75, nccl: 2.23.4}

- package: tensorflow
  arch: x86_64
  versions:
    2.20.0: ['3.9', '3.10', '3.11', '3.12', '3.13']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.5'
    cudnn: 9.3.0
    kernels:
      cpp:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
      mlir:
        machine_code: ['6.0', '7.0', '8.0', '8.9']
        ptx: [9.0a]
        ptx_version: '8.5'
      nccl:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.9, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2, libnvshmem_host.so.3]
    declares: {cudnn: 9.3.0.75, nccl: 2.25.1}
    ranges: {ptxas: '>=12.5.82,<13.0', cuda: '>=12.5.82,<13.0', cudnn: '>=9.3.0.75,<10.0', nccl: '>=2.25.1,<3.0'}

- package: tensorflow
  arch: x86_64
  versions:
    2.21.0: ['3.10', '3.11', '3.12', '3.13']
  glibc: '2.27'
  glibcxx: 3.4.22
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.5'
    cudnn: 9.3.0
    kernels:
      cpp:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
      mlir:
        machine_code: ['6.0', '7.0', '8.0', '8.9']
        ptx: ['9.0']
        ptx_version: '8.5'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.9, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2, libnvidia-ml.so.1, libnvshmem_host.so.3]
    declares: {cudnn: 9.3.0.75, nccl: 2.27.7}
    ranges: {ptxas: '>=12.5.82,<13.0', cuda: '>=12.5.82,<13.0', cudnn: '>=9.3.0.75,<10.0', nccl: '>=2.27.7,<3.0'}

- package: tensorflow
  arch: x86_64
  versions:
    2.22.0: ['3.10', '3.11', '3.12', '3.13', '3.14']
  glibc: '2.27'
  glibcxx: 3.4.22
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '12.5'
    cudnn: 9.10.0
    kernels:
      cpp:
        machine_code: ['6.0', '7.0', '8.0', '8.9', '9.0']
        ptx: ['9.0']
        ptx_version: '8.3'
      mlir:
        machine_code: ['6.0', '7.0', '8.0', '8.9']
        ptx: ['9.0']
        ptx_version: '8.5'
    opens: [libcublas.so.12, libcublasLt.so.12, libcuda.so.1, libcudart.so.12, libcudnn.so.9, libcufft.so.11,
      libcupti.so.12, libcusolver.so.11, libcusparse.so.12, libnccl.so.2, libnvidia-ml.so.1, libnvrtc.so.12,
      libnvshmem_host.so.3]
    declares: {cudnn: 9.10.2.21, nccl: 2.30.7, nvshmem: 3.2.5}
    ranges: {ptxas: '>=12.5.82,<13.0', cuda: '>=12.5.82,<13.0', cudnn: '>=9.10.2.21,<10.0', nccl: '>=2.30.7,<3.0',
      nvshmem: '>=3.2.5'}

- package: tensorflow-cpu
  arch: x86_64
  versions:
    1.15.0: ['3.6', '3.7']
    2.1.0: ['3.6', '3.7']
    2.1.1: ['3.6', '3.7']
    2.1.2: ['3.6', '3.7']
    2.1.3: ['3.6', '3.7']
    2.1.4: ['3.6', '3.7']
    2.2.0: ['3.6', '3.7', '3.8']
    2.2.1: ['3.6', '3.7', '3.8']
    2.2.2: ['3.6', '3.7', '3.8']
    2.2.3: ['3.6', '3.7', '3.8']
    2.3.0: ['3.6', '3.7', '3.8']
    2.3.1: ['3.6', '3.7', '3.8']
    2.3.2: ['3.6', '3.7', '3.8']
    2.3.3: ['3.6', '3.7', '3.8']
    2.3.4: ['3.6', '3.7', '3.8']
    2.4.0: ['3.6', '3.7', '3.8']
    2.4.1: ['3.6', '3.7', '3.8']
    2.4.2: ['3.6', '3.7', '3.8']
    2.4.3: ['3.6', '3.7', '3.8']
    2.4.4: ['3.6', '3.7', '3.8']
    2.5.0: ['3.6', '3.7', '3.8', '3.9']
    2.5.1: ['3.6', '3.7', '3.8', '3.9']
    2.5.2: ['3.6', '3.7', '3.8', '3.9']
    2.5.3: ['3.7', '3.8', '3.9']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow-cpu
  arch: x86_64
  versions:
    2.6.0: ['3.6', '3.7', '3.8', '3.9']
    2.6.1: ['3.6', '3.7', '3.8', '3.9']
    2.6.2: ['3.6', '3.7', '3.8', '3.9']
    2.6.3: ['3.7', '3.8', '3.9']
    2.6.4: ['3.7', '3.8', '3.9']
    2.6.5: ['3.7', '3.8', '3.9']
    2.7.0: ['3.7', '3.8', '3.9']
    2.7.1: ['3.7', '3.8', '3.9']
    2.7.2: ['3.7', '3.8', '3.9']
    2.7.3: ['3.7', '3.8', '3.9']
    2.7.4: ['3.7', '3.8', '3.9']
    2.8.0: ['3.7', '3.8', '3.9', '3.10']
    2.8.1: ['3.7', '3.8', '3.9', '3.10']
    2.8.2: ['3.7', '3.8', '3.9', '3.10']
    2.8.3: ['3.7', '3.8', '3.9', '3.10']
    2.8.4: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.12'
  glibcxx: 3.4.13
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow-cpu
  arch: x86_64
  versions:
    2.9.0: ['3.7', '3.8', '3.9', '3.10']
    2.9.1: ['3.7', '3.8', '3.9', '3.10']
    2.9.2: ['3.7', '3.8', '3.9', '3.10']
    2.9.3: ['3.7', '3.8', '3.9', '3.10']
    2.10.0: ['3.7', '3.8', '3.9', '3.10']
    2.10.1: ['3.7', '3.8', '3.9', '3.10']
    2.11.0: ['3.7', '3.8', '3.9', '3.10']
    2.11.1: ['3.8', '3.9', '3.10']
    2.12.0: ['3.8', '3.9', '3.10', '3.11']
    2.12.1: ['3.8', '3.9', '3.10', '3.11']
    2.13.0: ['3.8', '3.9', '3.10', '3.11']
    2.13.1: ['3.8', '3.9', '3.10', '3.11']
    2.14.0: ['3.9', '3.10', '3.11']
    2.14.1: ['3.9', '3.10', '3.11']
    2.15.0: ['3.9', '3.10', '3.11']
    2.15.0.post1: ['3.9', '3.10', '3.11']
    2.15.1: ['3.9', '3.10', '3.11']
    2.16.1: ['3.9', '3.10', '3.11', '3.12']
    2.16.2: ['3.9', '3.10', '3.11', '3.12']
    2.17.0: ['3.9', '3.10', '3.11', '3.12']
    2.17.1: ['3.9', '3.10', '3.11', '3.12']
    2.18.0: ['3.9', '3.10', '3.11', '3.12']
    2.18.1: ['3.9', '3.10', '3.11', '3.12']
    2.19.0: ['3.9', '3.10', '3.11', '3.12']
    2.19.1: ['3.9', '3.10', '3.11', '3.12']
    2.20.0: ['3.9', '3.10', '3.11', '3.12', '3.13']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow-cpu
  arch: x86_64
  versions:
    2.21.0: ['3.10', '3.11', '3.12', '3.13']
    2.22.0: ['3.10', '3.11', '3.12', '3.13', '3.14']
  glibc: '2.27'
  glibcxx: 3.4.22
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow-cpu-aws
  arch: aarch64
  versions:
    2.10.0: ['3.7', '3.8', '3.9', '3.10']
    2.10.1: ['3.7', '3.8', '3.9', '3.10']
    2.11.0: ['3.7', '3.8', '3.9', '3.10']
    2.11.1: ['3.7']
    2.12.0: ['3.8', '3.9', '3.10', '3.11']
    2.12.1: ['3.8', '3.9', '3.10', '3.11']
    2.13.0: ['3.8', '3.9', '3.10', '3.11']
    2.13.1: ['3.8', '3.9', '3.10', '3.11']
    2.14.0: ['3.9', '3.10', '3.11']
    2.14.1: ['3.9', '3.10', '3.11']
    2.15.0: ['3.9', '3.10', '3.11']
    2.15.1: ['3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: []
  optional_links: []

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.1.0: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.8.0, libcuda.so.1, libcudart.so.8.0, libcudnn.so.5, libcufft.so.8.0, libcurand.so.8.0]
  optional_links: []
  cuda:
    version: '8.0'
    cudnn: '5'
    kernels:
      cpp:
        machine_code: ['3.0', '3.5', '5.2']
        ptx: ['3.0', '3.5', '5.2']
        ptx_version: '5.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.2.0: ['3.6']
    1.2.1: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.8.0, libcuda.so.1, libcudart.so.8.0, libcudnn.so.5, libcufft.so.8.0, libcurand.so.8.0,
    libcusolver.so.8.0, libgomp.so.1]
  optional_links: []
  cuda:
    version: '8.0'
    cudnn: '5'
    kernels:
      cpp:
        machine_code: ['3.0', '3.5', '5.2']
        ptx: ['3.0', '3.5', '5.2']
        ptx_version: '5.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.3.0: ['3.6']
    1.4.0: ['3.6']
    1.4.1: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.8.0, libcuda.so.1, libcudart.so.8.0, libcudnn.so.6, libcufft.so.8.0, libcurand.so.8.0,
    libcusolver.so.8.0, libgomp.so.1]
  optional_links: []
  cuda:
    version: '8.0'
    cudnn: '6'
    kernels:
      cpp:
        machine_code: ['3.0', '3.5', '3.7', '5.2', '6.0', '6.1']
        ptx: ['3.0', '3.5', '3.7', '5.2', '6.0', '6.1']
        ptx_version: '5.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.5.0: ['3.6']
    1.5.1: ['3.6']
    1.6.0: ['3.6']
    1.7.0: ['3.6']
    1.7.1: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.9.0, libcuda.so.1, libcudart.so.9.0, libcudnn.so.7, libcufft.so.9.0, libcurand.so.9.0,
    libcusolver.so.9.0, libgomp.so.1]
  optional_links: []
  cuda:
    version: '9.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.8.0: ['3.6']
    1.9.0: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.9.0, libcuda.so.1, libcudart.so.9.0, libcudnn.so.7, libcufft.so.9.0, libcurand.so.9.0,
    libcusolver.so.9.0, libgomp.so.1]
  optional_links: [libnvinfer.so.4]
  cuda:
    version: '9.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.10.0: ['3.6']
    1.10.1: ['3.6']
    1.11.0: ['3.6']
    1.12.0: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.9.0, libcuda.so.1, libcudart.so.9.0, libcudnn.so.7, libcufft.so.9.0, libcurand.so.9.0,
    libcusolver.so.9.0, libgomp.so.1]
  optional_links: [libnccl.so.2, libnvinfer.so.4]
  cuda:
    version: '9.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.12.2: ['3.6']
    1.12.3: ['3.6']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libcublas.so.9.0, libcuda.so.1, libcudart.so.9.0, libcudnn.so.7, libcufft.so.9.0, libcurand.so.9.0,
    libcusolver.so.9.0, libgomp.so.1]
  optional_links: [libnccl.so.2, libnvinfer.so.4]
  cuda:
    version: '9.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.7']
        ptx: ['3.7']
        ptx_version: '6.0'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.13.1: ['3.6', '3.7']
    1.13.2: ['3.6', '3.7']
  glibc: '2.23'
  glibcxx: 3.4.21
  executable_stack: false
  links: [libcublas.so.10.0, libcuda.so.1, libcudart.so.10.0, libcudnn.so.7, libcusolver.so.10.0, libgomp.so.1]
  optional_links: []
  cuda:
    version: '10.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
    opens: []
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.14.0: ['3.6', '3.7']
  glibc: '2.23'
  glibcxx: 3.4.21
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '10.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
    opens: [libcublas.so.10.0, libcuda.so.1, libcudart.so.10.0, libcudnn.so.7, libcufft.so.10.0, libcupti.so.10.0,
      libcurand.so.10.0, libcusolver.so.10.0, libcusparse.so.10.0]
    declares: {}

- package: tensorflow-gpu
  arch: x86_64
  versions:
    1.15.0: ['3.6', '3.7']
    1.15.2: ['3.6', '3.7']
    1.15.3: ['3.6', '3.7']
    1.15.4: ['3.6', '3.7']
    1.15.5: ['3.6', '3.7']
  glibc: '2.12'
  glibcxx: 3.4.11
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '10.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
    opens: [libcublas.so.10.0, libcuda.so.1, libcudart.so.10.0, libcudnn.so.7, libcufft.so.10.0, libcupti.so.10.0,
      libcurand.so.10.0, libcusolver.so.10.0, libcusparse.so.10.0]
    declares: {}
    tensorrt: 5.1.5

- package: tensorflow-gpu
  arch: x86_64
  versions:
    2.0.0: ['3.6', '3.7']
    2.0.1: ['3.6', '3.7']
    2.0.2: ['3.6', '3.7']
    2.0.3: ['3.6', '3.7']
    2.0.4: ['3.6', '3.7']
  glibc: '2.12'
  glibcxx: 3.4.13
  executable_stack: false
  links: []
  optional_links: []
  cuda:
    version: '10.0'
    cudnn: '7'
    kernels:
      cpp:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
      nccl:
        machine_code: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx: ['3.5', '3.7', '5.2', '6.0', '6.1', '7.0']
        ptx_version: '6.3'
    opens: [libcublas.so.10.0, libcuda.so.1, libcudart.so.10.0, libcudnn.so.7, libcufft.so.10.0, libcupti.so.10.0,
      libcurand.so.10.0, libcusolver.so.10.0, libcusparse.so.10.0]
    declares: {}
    tensorrt: 5.1.5

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.6.3: ['3.7', '3.8', '3.9']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1, librocblas.so.0]
  optional_links: []
  rocm:
    version: '5.0'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.6.4: ['3.7', '3.8', '3.9']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1, librocblas.so.0]
  optional_links: []
  rocm:
    version: '5.1'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.7.1: ['3.7', '3.8', '3.9']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.0'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.7.2: ['3.7', '3.8', '3.9']
    2.7.3: ['3.7', '3.8', '3.9']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.1'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.7.4: ['3.7', '3.8', '3.9']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.2'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.8.0: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.0'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.8.1: ['3.7', '3.8', '3.9', '3.10']
    2.8.2: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.1'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.8.3: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.2'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.8.4: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.3'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.9.1: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.1'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.9.2: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.2'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.9.3: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.3'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.9.4: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.4'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.10.0.520: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.2'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.10.0.530: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.3'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.10.1.540: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.4'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.10.1.550: ['3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.5'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.11.0.530: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.3'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.11.0.540: ['3.7', '3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.4'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.11.1.550: ['3.8', '3.9', '3.10']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.5'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.12.0.560: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.6'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.12.1.570: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.7'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.12.1.600: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.6, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '6.0'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.13.0.570: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.5, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '5.7'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.13.1.600: ['3.8', '3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.6, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '6.0'
    targets: [gfx1030, gfx900, gfx906, gfx908, gfx90a]
    ignores: []

- package: tensorflow-rocm
  arch: x86_64
  versions:
    2.14.0.600: ['3.9', '3.10', '3.11']
  glibc: '2.17'
  glibcxx: 3.4.19
  executable_stack: false
  links: [libamdhip64.so.6, libhsa-runtime64.so.1, librccl.so.1]
  optional_links: []
  rocm:
    version: '6.0'
    targets: [gfx1030, gfx1100, gfx900, gfx906, gfx908, gfx90a]
    ignores: [gfx1030, gfx1100]

---
# Where the libraries beside the CUDA toolkit can be had.
#   cuda:      the toolkits that these builds suit
#   pythons:   the Pythons for which they exist, where that is not all
#   versions:  of one `package`, written as in cuda.yml. Several `packages` make one `version`.

builds:
  - {component: cudnn, source: apt, package: libcudnn5, cuda: "==8.0", versions: ["5.1.10-*+cuda8.0 learning-1604"]}
  - {component: cudnn, source: apt, package: libcudnn6, cuda: "==8.0", versions: ["6.0.21-*+cuda8.0 learning-1604"]}
  - component: cudnn
    source: apt
    package: libcudnn7
    cuda: "==9.0"
    versions: ["7.0.5.15-*+cuda9.0 learning-1604", "7.1.4.18-*+cuda9.0 learning-1604",
               "7.2.1.38-*+cuda9.0 learning-1604", "7.6.5.32-*+cuda9.0 learning-1604"]
  - component: cudnn
    source: apt
    package: libcudnn7
    cuda: "==9.1"
    versions: ["7.0.5.15-*+cuda9.1 learning-1604", "7.1.3.16-*+cuda9.1 learning-1604"]
  - {component: cudnn, source: conda, package: cudnn, cuda: "==9.2", versions: ["7.6.5.32 h5754881_1"]}
  - {component: cudnn, source: conda, package: cudnn, cuda: "==10.0", versions: ["7.6.5.32 ha8d7eb6_1"]}
  - {component: cudnn, source: conda, package: cudnn, cuda: "==10.1", versions: ["7.6.5.32 hc0a50b0_1"]}
  - {component: cudnn, source: conda, package: cudnn, cuda: "==10.2", versions: ["7.6.5.32 h01f27c4_1"]}
  - {component: cudnn, source: conda, package: cudnn, cuda: "==11.0", versions: ["8.0.5.39 ha5ca753_1"]}
  - component: cudnn
    source: conda
    package: cudnn
    cuda: ">=11.1,<11.7"
    versions: ["8.1.0.77 h90431f1_0", "8.2.1.32 h86fa8c9_0", "8.3.2.44 hed8a83a_1", "8.4.1.50 hed8a83a_0",
               "8.9.7.29 hbc23b4c_3"]
  - component: cudnn
    source: pypi
    package: nvidia-cudnn-cu11
    cuda: ">=11.7,<12"
    versions: [8.5.0.96, 8.6.0.163, 8.7.0.84, 8.8.1.3, 8.9.2.26, 8.9.4.25, 8.9.5.30, 8.9.6.50]
  - component: cudnn
    source: pypi
    package: nvidia-cudnn-cu12
    cuda: ">=12,<13"
    versions: [8.8.1.3, 8.9.2.26, 8.9.4.25, 8.9.5.30, 8.9.6.50, 8.9.7.29, 9.0.0.312, 9.1.0.70, 9.1.1.17, 9.2.1.18,
               9.3.0.75, 9.4.0.58, 9.5.1.17, 9.6.0.74, 9.7.1.26, 9.8.0.87, 9.9.0.52, 9.10.2.21, 9.11.1.4, 9.12.0.46,
               9.13.1.26, 9.14.0.64, 9.15.1.9, 9.16.0.29, 9.17.1.4, 9.18.1.3, 9.19.0.56, 9.20.0.48, 9.21.1.3,
               9.22.0.52, 9.23.2.1, 9.24.1.1, 9.25.1.1, 9.26.1.1, 9.27.0.42, 9.28.1.4, 9.29.0.40]

  - {component: nccl, source: apt, package: libnccl2, cuda: "==8.0", versions: ["2.2.13-*+cuda8.0 learning-1604"]}
  - {component: nccl, source: apt, package: libnccl2, cuda: "==9.0", versions: ["2.2.13-*+cuda9.0 learning-1604"]}
  - {component: nccl, source: apt, package: libnccl2, cuda: "==10.0", versions: ["2.4.8-*+cuda10.0 learning-1804"]}
  - {component: nccl, source: conda, package: nccl, cuda: "==10.1", versions: ["2.7.8.1 h51cf6c1_1"]}
  - {component: nccl, source: conda, package: nccl, cuda: "==10.2", versions: ["2.14.3.1 h1a5f58c_0"]}
  - {component: nccl, source: conda, package: nccl, cuda: "==11.0", versions: ["2.9.9.1 h96e36e3_0"]}
  - {component: nccl, source: conda, package: nccl, cuda: "==11.1", versions: ["2.11.4.1 h97a9cb7_0"]}
  - component: nccl
    source: conda
    package: nccl
    cuda: ">=11.2,<11.7"
    versions: ["2.14.3.1 h0800d71_0"]
  - component: nccl
    source: pypi
    package: nvidia-nccl-cu11
    cuda: ">=11.7,<12"
    versions: [2.16.5, 2.18.3, 2.19.3, 2.20.5, 2.21.5]
  - component: nccl
    source: pypi
    package: nvidia-nccl-cu12
    cuda: ">=12,<13"
    versions: [2.16.5, 2.17.1, 2.18.3, 2.19.3, 2.20.5, 2.21.5, 2.22.3, 2.23.4, 2.24.3, 2.25.1, 2.26.2, 2.26.5, 2.27.3,
               2.27.5, 2.27.7, 2.28.3, 2.28.9, 2.29.7, 2.30.7, 2.31.2, 2.32.7]

  # These wheels hold ptxas and libdevice, which XLA needs and conda's cudatoolkit lacks.
  # PyPI has none for CUDA 10, which takes that of CUDA 11, whose output needs the driver of CUDA 11.
  - component: ptxas
    source: pypi
    package: nvidia-cuda-nvcc-cu11
    cuda: ">=10,<12"
    versions: [11.7.99, 11.8.89]
  - component: ptxas
    source: pypi
    package: nvidia-cuda-nvcc-cu12
    cuda: ">=12,<13"
    versions: [12.0.140, 12.1.105, 12.2.140, 12.3.107, 12.4.131, 12.5.82, 12.6.85]
  # No ptxas of CUDA 11 knows Blackwell, and these read the PTX that XLA writes with CUDA 11.
  - component: ptxas
    source: pypi
    package: nvidia-cuda-nvcc-cu12
    cuda: ">=11,<13"
    versions: [12.8.93, 12.9.86]

  - component: nvshmem
    source: pypi
    package: nvidia-nvshmem-cu12
    cuda: ">=12,<13"
    versions: [3.2.5, 3.3.20, 3.3.24, 3.4.5, 3.5.21, 3.6.5, 3.7.2, 3.8.0, 3.9.1]

  # The OpenMP runtime, which the CUDA wheels of 1.2 to 1.13 link and a small host lacks.
  - {component: libgomp, source: conda, package: libgomp, versions: ["15.2.0 he0feb66_20"]}

  # By the library's own version: NVIDIA sold libnvinfer 4.0.4 as TensorRT 3.0.4, and 4.1.2 as 4.0.1.
  # Those two come inside a package that holds a whole repository.
  - {component: tensorrt, source: apt, version: 4.0.4, cuda: "==9.0",
     packages: {nvinfer-runtime-trt-repo-ubuntu1404-3.0.4-ga-cuda9.0: "* learning-1404"}}
  - {component: tensorrt, source: apt, version: 4.1.2, cuda: "==9.0",
     packages: {nvinfer-runtime-trt-repo-ubuntu1604-4.0.1-ga-cuda9.0: "* learning-1604"}}
  - {component: tensorrt, source: apt, package: libnvinfer5, cuda: "==10.0",
     versions: ["5.1.5-*+cuda10.0 learning-1804"]}
  - {component: tensorrt, source: apt, version: 6.0.1, cuda: "==10.1",
     packages: {libnvinfer6: &six "6.0.1-*+cuda10.1 learning-1804", libnvinfer-plugin6: *six}}
  - {component: tensorrt, source: apt, version: 7.0.0, cuda: "==10.2",
     packages: {libnvinfer7: &seven-zero "7.0.0-*+cuda10.2 learning-1804", libnvinfer-plugin7: *seven-zero}}
  - {component: tensorrt, source: apt, version: 7.1.3, cuda: "==11.0",
     packages: {libnvinfer7: &seven "7.1.3-*+cuda11.0 learning-1804", libnvinfer-plugin7: *seven}}
  # TensorRT 7.2 links the NVRTC of CUDA 11.0 by name, so that comes with it.
  - {component: tensorrt, source: apt, version: 7.2.2, cuda: ">=11.1,<12",
     packages: {libnvinfer7: &seven-two "7.2.2-*+cuda11.0 learning-1804", libnvinfer-plugin7: *seven-two,
                cuda-nvrtc-11-0: "* cuda-1804"}}
  - {component: tensorrt, source: pypi, package: tensorrt, cuda: ">=11.7,<12", pythons: "<3.11", versions: [8.5.3.1]}
  - {component: tensorrt, source: apt, version: 8.6.1.6, cuda: ">=12,<13",
     packages: {libnvinfer8: &eight "8.6.1.6-*+cuda12.0 cuda-2004", libnvinfer-plugin8: *eight}}

# Versions that are never installed, for any GPU or for those in `gpus`.
faults:
  - component: ptxas
    versions: "==12.3.103"
    reason: XLA rejects this ptxas because of a known bug
  - component: ptxas
    versions: ">=12.0,<12.6.85"
    gpus: ">=9.0"
    reason: XLA distrusts this ptxas on Hopper and later, where it can compile wrong code

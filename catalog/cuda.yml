---
# CUDA toolkits, oldest first. Each is one coherent release of NVIDIA's libraries.
#   driver:      the driver released with it
#   ptx:         the newest version of PTX that it, and that driver, can compile
#   runs_on:     the oldest driver that runs its machine code (from CUDA 11, one floor for a major version)
#   provides:    the sonames that TensorFlow may ask of it
#   packages:    the version of each package. For conda, its build follows. For apt, the version is a pattern, of
#                which the newest match is taken, and the name of a repository in vendors.yml follows.

- version: "8.0"
  driver: "375.26"
  ptx: "5.0"
  runs_on: "375.26"
  provides: [libcublas.so.8.0, libcudart.so.8.0, libcufft.so.8.0, libcupti.so.8.0, libcurand.so.8.0, libcusolver.so.8.0,
             libcusparse.so.8.0]
  source: apt
  packages:
    cuda-cudart-8-0: "* cuda-1604"
    cuda-cublas-8-0: "* cuda-1604"
    cuda-cufft-8-0: "* cuda-1604"
    cuda-curand-8-0: "* cuda-1604"
    cuda-cusolver-8-0: "* cuda-1604"
    cuda-cusparse-8-0: "* cuda-1604"
    cuda-command-line-tools-8-0: "* cuda-1604"

- version: "9.0"
  driver: "384.81"
  ptx: "6.0"
  runs_on: "384.81"
  provides: [libcublas.so.9.0, libcudart.so.9.0, libcufft.so.9.0, libcupti.so.9.0, libcurand.so.9.0, libcusolver.so.9.0,
             libcusparse.so.9.0]
  source: apt
  packages:
    cuda-cudart-9-0: "* cuda-1604"
    cuda-cublas-9-0: "* cuda-1604"
    cuda-cufft-9-0: "* cuda-1604"
    cuda-curand-9-0: "* cuda-1604"
    cuda-cusolver-9-0: "* cuda-1604"
    cuda-cusparse-9-0: "* cuda-1604"
    cuda-command-line-tools-9-0: "* cuda-1604"

- version: "9.1"
  driver: "390.46"
  ptx: "6.1"
  runs_on: "390.46"
  provides: [libcublas.so.9.1, libcudart.so.9.1, libcufft.so.9.1, libcupti.so.9.1, libcurand.so.9.1, libcusolver.so.9.1,
             libcusparse.so.9.1]
  source: apt
  packages:
    cuda-cudart-9-1: "* cuda-1604"
    cuda-cublas-9-1: "* cuda-1604"
    cuda-cufft-9-1: "* cuda-1604"
    cuda-curand-9-1: "* cuda-1604"
    cuda-cusolver-9-1: "* cuda-1604"
    cuda-cusparse-9-1: "* cuda-1604"
    cuda-cupti-9-1: "* cuda-1604"

- version: "9.2"
  driver: "396.37"
  ptx: "6.2"
  runs_on: "396.37"
  provides: [libcublas.so.9.2, libcudart.so.9.2, libcufft.so.9.2, libcupti.so.9.2, libcurand.so.9.2, libcusolver.so.9.2,
             libcusparse.so.9.2]
  source: conda
  packages:
    cudatoolkit: "9.2.148 h33e3169_13"

- version: "10.0"
  driver: "410.48"
  ptx: "6.3"
  runs_on: "410.48"
  provides: [libcublas.so.10.0, libcudart.so.10.0, libcufft.so.10.0, libcupti.so.10.0, libcurand.so.10.0,
             libcusolver.so.10.0, libcusparse.so.10.0]
  source: conda
  packages:
    cudatoolkit: "10.0.130 h9ed11e1_13"

- version: "10.1"
  driver: "418.39"
  ptx: "6.4"
  runs_on: "418.39"
  provides: [libcublas.so.10, libcudart.so.10.1, libcufft.so.10, libcupti.so.10.1, libcurand.so.10,
             libcusolver.so.10, libcusparse.so.10]
  source: conda
  packages:
    cudatoolkit: "10.1.243 h6d9799a_13"

- version: "10.2"
  driver: "440.33"
  ptx: "6.5"
  runs_on: "440.33"
  provides: [libcublas.so.10, libcudart.so.10.2, libcufft.so.10, libcupti.so.10.2, libcurand.so.10, libcusolver.so.10,
             libcusparse.so.10]
  source: conda
  packages:
    cudatoolkit: "10.2.89 hdec6ad0_13"

- version: "11.0"
  driver: "450.51.05"
  ptx: "7.0"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.0, libcurand.so.10,
             libcusolver.so.10, libcusparse.so.11]
  source: conda
  packages:
    cudatoolkit: "11.0.3 h7761cd4_13"

- version: "11.1"
  driver: "455.23"
  ptx: "7.1"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.1, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: conda
  packages:
    cudatoolkit: "11.1.1 hb139c0e_13"

- version: "11.2"
  driver: "460.27.03"
  ptx: "7.2"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.2, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: conda
  packages:
    cudatoolkit: "11.2.2 hc23eb0c_13"

- version: "11.3"
  driver: "465.19.01"
  ptx: "7.3"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.3, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: conda
  packages:
    cudatoolkit: "11.3.1 hb98b00a_13"

- version: "11.4"
  driver: "470.42.01"
  ptx: "7.4"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.4, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: apt
  packages:
    cuda-cudart-11-4: "* cuda-2004"
    libcublas-11-4: "* cuda-2004"
    libcufft-11-4: "* cuda-2004"
    libcurand-11-4: "* cuda-2004"
    libcusolver-11-4: "* cuda-2004"
    libcusparse-11-4: "* cuda-2004"
    cuda-cupti-11-4: "* cuda-2004"
    cuda-nvrtc-11-4: "* cuda-2004"

- version: "11.5"
  driver: "495.29.05"
  ptx: "7.5"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.5, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: conda
  packages:
    cudatoolkit: "11.5.2 hbdc67f6_13"

- version: "11.6"
  driver: "510.39.01"
  ptx: "7.6"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.6, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: conda
  packages:
    cudatoolkit: "11.6.2 hfc3e2af_13"

- version: "11.7"
  driver: "515.43.04"
  ptx: "7.7"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.7, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: pypi
  packages:
    nvidia-cuda-runtime-cu11: "11.7.99"
    nvidia-cublas-cu11: "11.10.3.66"
    nvidia-cufft-cu11: "10.7.2.91"
    nvidia-curand-cu11: "10.2.10.91"
    nvidia-cusolver-cu11: "11.4.0.1"
    nvidia-cusparse-cu11: "11.7.4.91"
    nvidia-cuda-cupti-cu11: "11.7.101"
    nvidia-cuda-nvrtc-cu11: "11.7.99"

- version: "11.8"
  driver: "520.61.05"
  ptx: "7.8"
  runs_on: "450.80.02"
  provides: [libcublas.so.11, libcublasLt.so.11, libcudart.so.11.0, libcufft.so.10, libcupti.so.11.8, libcurand.so.10,
             libcusolver.so.11, libcusparse.so.11]
  source: pypi
  packages:
    nvidia-cuda-runtime-cu11: "11.8.89"
    nvidia-cublas-cu11: "11.11.3.6"
    nvidia-cufft-cu11: "10.9.0.58"
    nvidia-curand-cu11: "10.3.0.86"
    nvidia-cusolver-cu11: "11.4.1.48"
    nvidia-cusparse-cu11: "11.7.5.86"
    nvidia-cuda-cupti-cu11: "11.8.87"
    nvidia-cuda-nvrtc-cu11: "11.8.89"

- version: "12.0"
  driver: "525.60.13"
  ptx: "8.0"
  runs_on: "525.60.13"
  provides: &cuda12 [libcublas.so.12, libcublasLt.so.12, libcudart.so.12, libcufft.so.11, libcupti.so.12,
                     libcurand.so.10, libcusolver.so.11, libcusparse.so.12, libnvrtc.so.12]
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.0.146"
    nvidia-cublas-cu12: "12.0.2.224"
    nvidia-cufft-cu12: "11.0.1.95"
    nvidia-curand-cu12: "10.3.1.124"
    nvidia-cusolver-cu12: "11.4.3.1"
    nvidia-cusparse-cu12: "12.0.1.140"
    nvidia-cuda-cupti-cu12: "12.0.146"
    nvidia-cuda-nvrtc-cu12: "12.0.140"
    nvidia-nvjitlink-cu12: "12.0.140"

- version: "12.1"
  driver: "530.30.02"
  ptx: "8.1"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.1.105"
    nvidia-cublas-cu12: "12.1.3.1"
    nvidia-cufft-cu12: "11.0.2.54"
    nvidia-curand-cu12: "10.3.2.106"
    nvidia-cusolver-cu12: "11.4.5.107"
    nvidia-cusparse-cu12: "12.1.0.106"
    nvidia-cuda-cupti-cu12: "12.1.105"
    nvidia-cuda-nvrtc-cu12: "12.1.105"
    nvidia-nvjitlink-cu12: "12.1.105"

- version: "12.2"
  driver: "535.54.03"
  ptx: "8.2"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.2.140"
    nvidia-cublas-cu12: "12.2.5.6"
    nvidia-cufft-cu12: "11.0.8.103"
    nvidia-curand-cu12: "10.3.3.141"
    nvidia-cusolver-cu12: "11.5.2.141"
    nvidia-cusparse-cu12: "12.1.2.141"
    nvidia-cuda-cupti-cu12: "12.2.142"
    nvidia-cuda-nvrtc-cu12: "12.2.140"
    nvidia-nvjitlink-cu12: "12.2.140"

- version: "12.3"
  driver: "545.23.06"
  ptx: "8.3"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.3.101"
    nvidia-cublas-cu12: "12.3.4.1"
    nvidia-cufft-cu12: "11.0.12.1"
    nvidia-curand-cu12: "10.3.4.107"
    nvidia-cusolver-cu12: "11.5.4.101"
    nvidia-cusparse-cu12: "12.2.0.103"
    nvidia-cuda-cupti-cu12: "12.3.101"
    nvidia-cuda-nvrtc-cu12: "12.3.107"
    nvidia-nvjitlink-cu12: "12.3.101"

- version: "12.4"
  driver: "550.54.14"
  ptx: "8.4"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.4.127"
    nvidia-cublas-cu12: "12.4.5.8"
    nvidia-cufft-cu12: "11.2.1.3"
    nvidia-curand-cu12: "10.3.5.147"
    nvidia-cusolver-cu12: "11.6.1.9"
    nvidia-cusparse-cu12: "12.3.1.170"
    nvidia-cuda-cupti-cu12: "12.4.127"
    nvidia-cuda-nvrtc-cu12: "12.4.127"
    nvidia-nvjitlink-cu12: "12.4.127"

- version: "12.5"
  driver: "555.42.02"
  ptx: "8.5"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.5.82"
    nvidia-cublas-cu12: "12.5.3.2"
    nvidia-cufft-cu12: "11.2.3.61"
    nvidia-curand-cu12: "10.3.6.82"
    nvidia-cusolver-cu12: "11.6.3.83"
    nvidia-cusparse-cu12: "12.5.1.3"
    nvidia-cuda-cupti-cu12: "12.5.82"
    nvidia-cuda-nvrtc-cu12: "12.5.82"
    nvidia-nvjitlink-cu12: "12.5.82"

- version: "12.6"
  driver: "560.28.03"
  ptx: "8.5"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.6.77"
    nvidia-cublas-cu12: "12.6.4.1"
    nvidia-cufft-cu12: "11.3.0.4"
    nvidia-curand-cu12: "10.3.7.77"
    nvidia-cusolver-cu12: "11.7.1.2"
    nvidia-cusparse-cu12: "12.5.4.2"
    nvidia-cuda-cupti-cu12: "12.6.80"
    nvidia-cuda-nvrtc-cu12: "12.6.77"
    nvidia-nvjitlink-cu12: "12.6.85"

- version: "12.8"
  driver: "570.26"
  ptx: "8.7"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.8.90"
    nvidia-cublas-cu12: "12.8.4.1"
    nvidia-cufft-cu12: "11.3.3.83"
    nvidia-curand-cu12: "10.3.9.90"
    nvidia-cusolver-cu12: "11.7.3.90"
    nvidia-cusparse-cu12: "12.5.8.93"
    nvidia-cuda-cupti-cu12: "12.8.90"
    nvidia-cuda-nvrtc-cu12: "12.8.93"
    nvidia-nvjitlink-cu12: "12.8.93"

- version: "12.9"
  driver: "575.51.03"
  ptx: "8.8"
  runs_on: "525.60.13"
  provides: *cuda12
  source: pypi
  packages:
    nvidia-cuda-runtime-cu12: "12.9.79"
    nvidia-cublas-cu12: "12.9.1.4"
    nvidia-cufft-cu12: "11.4.1.4"
    nvidia-curand-cu12: "10.3.10.19"
    nvidia-cusolver-cu12: "11.7.5.82"
    nvidia-cusparse-cu12: "12.5.10.65"
    nvidia-cuda-cupti-cu12: "12.9.79"
    nvidia-cuda-nvrtc-cu12: "12.9.86"
    nvidia-nvjitlink-cu12: "12.9.86"

---
# Wheels of other makers than TensorFlow's, Intel and AMD, as their makers' pages describe them. None has a published
# hash, so each is used only when it is named. Its lock follows from the wheel itself, which is read once it is fetched.
#   tag:       the maker's own name for it. The setting `wheel` takes MAKER-TAG, or MAKER for the best that fits.
#   at:        a source, and the wheel's path or the page that lists it
#   gpus:      compute capabilities with machine code; the last has PTX too
#   waives:    the ids of rules that do not hold for it

makers:
  - &mind {maker: mind, package: tensorflow, pythons: ["3.6"], glibc: "2.23", gpus: ["3.7", "6.0", "7.0"],
           cpu_flags: &avx2 [sse4_2, avx, avx2, fma], at: [github, "mind/wheels/releases/download/{tag}/{file}"]}
  - &inoryy {maker: inoryy, package: tensorflow, glibc: "2.27", gpus: ["5.0", "6.1", "7.0"], cpu_flags: *avx2,
             at: [github, "inoryy/tensorflow-optimized-wheels/releases/download/{tag}/{file}"]}
  - &nvidia {maker: nvidia, package: nvidia-tensorflow, version: 1.15.5, pythons: ["3.8"], glibc: "2.31",
             gpus: ["5.2", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "9.0"], cpu_flags: [avx],
             at: [nvidia, redist/nvidia-tensorflow], waives: [python-3.8, numpy-1.20]}

# What is supplied to a wheel that links it. `mpi` names a library of tools.yml, and `as` the file that answers.
linked:
  - {sonames: &mkl [libmklml_intel.so, libiomp5.so], name: mklml, version: 2019.0.5, source: wheel,
     packages: {intel-tensorflow: 1.15.2}}
  - {sonames: [libgomp.so.1], name: libgomp, version: 15.2.0, source: conda, packages: {libgomp: 15.2.0 he0feb66_20}}
  - {sonames: [libstdc++.so.6], name: libstdcxx, version: 15.2.0, source: conda, packages: {libstdcxx: 15.2.0}}
  - {sonames: [libmpich.so.12, libmpi.so.12], mpi: mpich, as: libmpi.so.12}
  - {sonames: [libmpi.so.40], mpi: openmpi}

wheels:
  - {<<: *mind, tag: tf1.1-cpu, version: 1.1.0}
  - {<<: *mind, tag: tf1.1-gpu, version: 1.1.0, cuda: "8.0", cudnn: "5.1", gpus: ["3.7"]}
  - {<<: *mind, tag: tf1.2-cpu, version: 1.2.0}
  - {<<: *mind, tag: tf1.2-gpu, version: 1.2.0, cuda: "8.0", cudnn: "5.1", gpus: ["3.7"]}
  - {<<: *mind, tag: tf1.2.1-cpu, version: 1.2.1}
  - {<<: *mind, tag: tf1.2.1-gpu, version: 1.2.1, cuda: "8.0", cudnn: "6.0", gpus: ["3.7"]}
  - {<<: *mind, tag: tf1.3-cpu, version: 1.3.0}
  - {<<: *mind, tag: tf1.3-gpu, version: 1.3.0, cuda: "8.0", cudnn: "6.0", gpus: ["3.7"], links: [libmpich.so.12]}
  - {<<: *mind, tag: tf1.3.1-cpu, version: 1.3.1}
  - {<<: *mind, tag: tf1.3-cpu-debug, version: 1.3.1}
  - {<<: *mind, tag: tf1.3.1-gpu, version: 1.3.1, cuda: "8.0", cudnn: "6.0", gpus: ["3.7"]}
  - {<<: *mind, tag: tf1.3-gpu-mpi, version: 1.3.1, cuda: "8.0", cudnn: "6.0", gpus: ["3.7"], links: [libmpich.so.12]}
  - {<<: *mind, tag: tf1.4-cpu, version: 1.4.0}
  - {<<: *mind, tag: tf1.4-cpu-debug, version: 1.4.0}
  - {<<: *mind, tag: tf1.4-gpu, version: 1.4.0, cuda: "8.0", cudnn: "6.0", gpus: ["3.7", "6.0"]}
  - {<<: *mind, tag: tf1.4-gpu-cuda9-nomkl, version: 1.4.0, cuda: "9.0", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.4-gpu-cuda9, version: 1.4.0, cuda: "9.0", cudnn: "7.0", links: *mkl}
  - {<<: *mind, tag: tf1.4-gpu-cuda9-37, version: 1.4.0, cuda: "9.0", cudnn: "7.0", gpus: ["3.7"]}
  - {<<: *mind, tag: tf1.4-gpu-cuda9-generic, version: 1.4.0, cuda: "9.0", cudnn: "7.0", cpu_flags: []}
  - {<<: *mind, tag: tf1.4.1-cpu, version: 1.4.1}
  - {<<: *mind, tag: tf1.4.1-gpu, version: 1.4.1, cuda: "8.0", cudnn: "6.0", gpus: ["3.7", "6.0"]}
  - {<<: *mind, tag: tf1.4.1-gpu-cuda9, version: 1.4.1, cuda: "9.0", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.4.1-gpu-cuda91, version: 1.4.1, cuda: "9.1", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.5-cpu, version: 1.5.0}
  - {<<: *mind, tag: tf1.5-gpu-nomkl, version: 1.5.0, cuda: "9.0", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.5-gpu, version: 1.5.0, cuda: "9.0", cudnn: "7.0", links: *mkl}
  - {<<: *mind, tag: tf1.5-gpu-cuda91-nomkl, version: 1.5.1, cuda: "9.1", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.5-gpu-cuda91, version: 1.5.0, cuda: "9.1", cudnn: "7.0", links: *mkl}
  - {<<: *mind, tag: tf1.6-cpu, version: 1.6.0}
  - {<<: *mind, tag: tf1.6-gpu-cuda91-nomkl, version: 1.6.1, cuda: "9.1", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.6-gpu-cuda91, version: 1.6.0, cuda: "9.1", cudnn: "7.0", links: *mkl}
  - {<<: *mind, tag: tf1.7-cpu, version: 1.7.0, links: *mkl}
  - {<<: *mind, tag: tf1.7-gpu-nomkl, version: 1.7.0, cuda: "9.0", cudnn: "7.0"}
  - {<<: *mind, tag: tf1.7-gpu-cuda91-nomkl, version: 1.7.0, cuda: "9.1", cudnn: "7.1"}
  - {<<: *mind, tag: tf1.8-cpu, version: 1.8.0}
  - {<<: *mind, tag: tf1.8-gpu-cuda91-nomkl, version: 1.8.0, cuda: "9.1", cudnn: "7"}
  - {<<: *mind, tag: tf1.9-cpu, version: 1.9.0}
  - {<<: *mind, tag: tf1.9-GPU-nomkl, version: 1.9.0, cuda: "9.1", cudnn: "7"}
  - {<<: *mind, tag: tf1.10-cpu, version: 1.10.1}
  - {<<: *mind, tag: tf1.10-gpu-cuda10-tensorrt, version: 1.10.1, cuda: "10.0", cudnn: "7", tensorrt: "5"}
  - {<<: *mind, tag: tf1.11-cpu-mkl, version: 1.11.0, links: *mkl}
  - {<<: *mind, tag: tf1.11-gpu-cuda10-tensorrt, version: 1.11.0, cuda: "10.0", cudnn: "7", tensorrt: "5"}
  - {<<: *mind, tag: tf1.12-cpu-mkl, version: 1.12.0, links: *mkl}
  - {<<: *mind, tag: tf1.12-gpu-cuda10-tensorrt, version: 1.12.0, cuda: "10.0", cudnn: "7", tensorrt: "5"}
  - {<<: *mind, tag: tf1.13-cpu-mkl, version: 1.13.1, links: *mkl}
  - {<<: *mind, tag: tf1.13-gpu-cuda10-tensorrt, version: 1.13.1, cuda: "10.0", cudnn: "7", tensorrt: "5"}
  - {<<: *mind, tag: tf1.14-cpu-mkl, version: 1.14.0, links: *mkl}

  - {<<: *inoryy, tag: v1.10.0, version: 1.10.0, pythons: ["3.6"], cuda: "9.2", cudnn: "7.2", nccl: "2.2", gpus: ["6.1"]}
  - {<<: *inoryy, tag: v1.11.0, version: 1.11.0, pythons: ["3.6"], cuda: "10.0", cudnn: "7.3", nccl: "2.3", gpus: ["6.1"]}
  - {<<: *inoryy, tag: v1.12.0, version: 1.12.0, pythons: ["3.6"], cuda: "10.0", cudnn: "7.3", nccl: "2.3"}
  - {<<: *inoryy, tag: v1.13.1, version: 1.13.1, pythons: ["3.6"], cuda: "10.0", cudnn: "7.3", nccl: "2.3"}
  - {<<: *inoryy, tag: v1.13.1-py37, version: 1.13.1, pythons: ["3.7"], cuda: "10.0", cudnn: "7.5", nccl: "2.4",
     tensorrt: "5.0"}
  - {<<: *inoryy, tag: v2.0.0, version: 2.0.0, pythons: ["3.7"], cuda: "10.1", cudnn: "7.5", nccl: "2.4"}
  # On Python 3.8 these wheels have no AutoGraph: the gast that they pin cannot read it.
  - {<<: *inoryy, tag: v2.0.0-py3.8, version: 2.0.0, pythons: ["3.8"], cuda: "10.2", cudnn: "7.6", nccl: "2.5",
     waives: [python-3.8], lacks: [autograph]}
  - {<<: *inoryy, tag: v2.1.0, version: 2.1.0, pythons: ["3.7"], cuda: "10.2", cudnn: "7.6", nccl: "2.5",
     tensorrt: "7.0", gpus: &turing ["5.0", "6.1", "7.0", "7.5"]}
  - {<<: *inoryy, tag: v2.1.0, version: 2.1.0, pythons: ["3.8"], cuda: "10.2", cudnn: "7.6", nccl: "2.5",
     tensorrt: "7.0", gpus: *turing, waives: [python-3.8], lacks: [autograph]}

  - {<<: *nvidia, tag: nv23.03, local: nv23.3, cuda: "12.1", cudnn: "8.8", nccl: "2.17", tensorrt: "8.5"}
  - {<<: *nvidia, tag: nv22.12, local: nv22.12, cuda: "11.8", cudnn: "8.7", nccl: "2.16", tensorrt: "8.5"}

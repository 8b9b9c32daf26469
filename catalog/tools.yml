---
# Programs that come on request. The keys are those of `builds` in libraries.yml.
# Conda packages of one role are solved together, so a version may be a series.

# MPI. mpi4py's wheels, from Python 3.8 on, work with either library; older Pythons take conda-forge's build.
- {component: mpich, source: conda, package: mpich, pythons: ">=3.8", versions: [4.1.2, 4.2.3, 4.3.2]}
- {component: openmpi, source: conda, package: openmpi, pythons: ">=3.8", versions: [4.1.6, 5.0.8]}
- {component: mpich, source: conda, version: 3.4.3, pythons: "==3.7", packages: {mpich: 3.4.3}, replaces: mpi4py}
- {component: openmpi, source: conda, version: 4.1.6, pythons: "<3.8", packages: {openmpi: 4.1.6}, replaces: mpi4py}

# nvcc, always of the toolkit's own version. CUDA 8.0 to 9.1 have none: they accept GCC 6 at most, which no source has.
# From 11.7 the stub of the driver and nvprune come too, without which TensorFlow does not take it for a toolkit.
- {component: nvcc, source: apt, version: "9.2", cuda: "==9.2",
   packages: {cuda-nvcc-9-2: "* cuda-1604", cuda-cudart-dev-9-2: "* cuda-1604", cuda-misc-headers-9-2: "* cuda-1604"}}
- {component: nvcc, source: apt, version: "10.0", cuda: "==10.0",
   packages: {cuda-nvcc-10-0: "* cuda-1804", cuda-cudart-dev-10-0: "* cuda-1804", cuda-misc-headers-10-0: "* cuda-1804"}}
- {component: nvcc, source: apt, version: "10.1", cuda: "==10.1",
   packages: {cuda-nvcc-10-1: "* cuda-1804", cuda-cudart-dev-10-1: "* cuda-1804", cuda-misc-headers-10-1: "* cuda-1804"}}
- {component: nvcc, source: apt, version: "10.2", cuda: "==10.2",
   packages: {cuda-nvcc-10-2: "* cuda-1804", cuda-cudart-dev-10-2: "* cuda-1804", cuda-misc-headers-10-2: "* cuda-1804"}}
- {component: nvcc, source: apt, version: "11.0", cuda: "==11.0",
   packages: {cuda-nvcc-11-0: "* cuda-2004", cuda-cudart-dev-11-0: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.1", cuda: "==11.1",
   packages: {cuda-nvcc-11-1: "* cuda-2004", cuda-cudart-dev-11-1: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.2", cuda: "==11.2",
   packages: {cuda-nvcc-11-2: "* cuda-2004", cuda-cudart-dev-11-2: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.3", cuda: "==11.3",
   packages: {cuda-nvcc-11-3: "* cuda-2004", cuda-cudart-dev-11-3: "* cuda-2004", cuda-thrust-11-3: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.4", cuda: "==11.4",
   packages: {cuda-nvcc-11-4: "* cuda-2004", cuda-cudart-dev-11-4: "* cuda-2004", cuda-cccl-11-4: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.5", cuda: "==11.5",
   packages: {cuda-nvcc-11-5: "* cuda-2004", cuda-cudart-dev-11-5: "* cuda-2004", cuda-cccl-11-5: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.6", cuda: "==11.6",
   packages: {cuda-nvcc-11-6: "* cuda-2004", cuda-cudart-dev-11-6: "* cuda-2004", cuda-cccl-11-6: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.7", cuda: "==11.7",
   packages: {cuda-nvcc-11-7: "* cuda-2004", cuda-cudart-dev-11-7: "* cuda-2004", cuda-cccl-11-7: "* cuda-2004",
              cuda-driver-dev-11-7: "* cuda-2004", cuda-nvprune-11-7: "* cuda-2004"}}
- {component: nvcc, source: apt, version: "11.8", cuda: "==11.8",
   packages: {cuda-nvcc-11-8: "* cuda-2004", cuda-cudart-dev-11-8: "* cuda-2004", cuda-cccl-11-8: "* cuda-2004",
              cuda-driver-dev-11-8: "* cuda-2004", cuda-nvprune-11-8: "* cuda-2004"}}
- {component: nvcc, source: conda, version: "12.0", cuda: "==12.0",
   packages: {cuda-nvcc-impl: "12.0", cuda-driver-dev: "12.0", cuda-nvprune: "12.0"}}
- {component: nvcc, source: conda, version: "12.1", cuda: "==12.1",
   packages: {cuda-nvcc-impl: "12.1", cuda-driver-dev: "12.1", cuda-nvprune: "12.1"}}
- {component: nvcc, source: conda, version: "12.2", cuda: "==12.2",
   packages: {cuda-nvcc-impl: "12.2", cuda-driver-dev: "12.2", cuda-nvprune: "12.2"}}
- {component: nvcc, source: conda, version: "12.4", cuda: "==12.4",
   packages: {cuda-nvcc-impl: "12.4", cuda-driver-dev: "12.4", cuda-nvprune: "12.4"}}
- {component: nvcc, source: conda, version: "12.6", cuda: "==12.6",
   packages: {cuda-nvcc-impl: "12.6", cuda-driver-dev: "12.6", cuda-nvprune: "12.6"}}
- {component: nvcc, source: conda, version: "12.8", cuda: "==12.8",
   packages: {cuda-nvcc-impl: "12.8", cuda-driver-dev: "12.8", cuda-nvprune: "12.8"}}
- {component: nvcc, source: conda, version: "12.9", cuda: "==12.9",
   packages: {cuda-nvcc-impl: "12.9", cuda-driver-dev: "12.9", cuda-nvprune: "12.9"}}

# The host compiler: one that nvcc accepts, and whose output runs with the libstdc++ and glibc of Ubuntu 20.04.
- {component: gcc, source: conda, version: 7.5.0, cuda: ">=9.2,<10.1",
   packages: {gxx_impl_linux-64: 7.5.0, sysroot_linux-64: "2.17"}}
- {component: gcc, source: conda, version: 8.5.0, cuda: ">=10.1,<11.1",
   packages: {gxx_impl_linux-64: 8.5.0, sysroot_linux-64: "2.17"}}
- {component: gcc, source: conda, version: 10.4.0, cuda: ">=11.1,<13",
   packages: {gxx_impl_linux-64: 10.4.0, sysroot_linux-64: "2.17"}}

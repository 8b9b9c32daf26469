---
# What compiles users' code, and what source packages need that they do not declare. docs/compiling.md has the use.

# GCC, from conda-forge. Its output runs with the libstdc++ of Ubuntu 20.04, since it links against that version.
# libxcrypt is here because Python.h includes crypt.h up to Python 3.10.
compiler:
  version: 10.4.0
  packages: {"gxx_impl_{platform}": 10.4.0, libstdcxx-ng: "10", libxcrypt: "4.4"}
  # A lock takes the newest sysroot that is no newer than the glibc of its hardware class.
  sysroots: ["2.17", "2.28"]
  # The releases of TensorFlow for which it makes custom ops. Before 1.5 the wheel does not give its compiler's flags,
  # and 1.14 crashes with an op from this GCC.
  releases: ">=1.5,!=1.14.*"
  # These releases need a newer C++ of their ops than TensorFlow's guide names, and their own flags do not say so.
  op_standards: {"==2.10.*": c++17}

# CMake 4 refuses projects that ask for a CMake before 3.5, as most of TensorFlow's time do.
cmake:
  version: 3.31.8
  packages: {cmake: 3.31.8, make: "4"}

horovod:
  version: 0.28.1
  # The headers of 2.19 include LLVM's, which its wheel lacks.
  releases: ">=1.15,<2.19"
  # The variables of Horovod's build. `cuda_variables` are added for CUDA. @ENV@ is the environment that builds it.
  variables: {HOROVOD_WITH_TENSORFLOW: "1", HOROVOD_WITH_MPI: "1", HOROVOD_WITHOUT_PYTORCH: "1", HOROVOD_WITHOUT_MXNET: "1",
              HOROVOD_WITHOUT_GLOO: "1", HOROVOD_BUILD_ARCH_FLAGS: -mtune=generic,
              CXXFLAGS: -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX}
  cuda_variables: {HOROVOD_GPU_OPERATIONS: NCCL, HOROVOD_NCCL_LINK: SHARED, HOROVOD_CUDA_HOME: "@ENV@/cuda",
                   HOROVOD_NCCL_INCLUDE: "@ENV@/cuda/include", HOROVOD_NCCL_LIB: "@ENV@/cuda/lib64"}

# The dependencies of packages that exist only as source, so that their setup.py need not run on the controller.
source_packages:
  - {name: seqeval, version: "1.2.2", requires-dist: [numpy>=1.14.0, scikit-learn>=0.21.3]}
  - {name: promise, version: "2.3", requires-dist: [six]}
  - {name: promise, version: "2.2.1", requires-dist: [six]}
  - {name: html5lib, version: "0.9999999", requires-dist: [six]}
  - {name: horovod, version: "0.28.1",
     requires-dist: [cloudpickle, psutil, pyyaml, packaging, "dataclasses; python_version < '3.7'"]}

# The same for ranges of versions. The setup.py of each of these asks which Python runs it, and so cannot just be read.
dependencies:
  absl-py<0.10: [six]
  future: []
  gast<0.4: []
  pyrsistent<0.17: [six]
  tornado>=5: []
# Some releases of TensorFlow ask for versions of these that have no wheel.
tensorflows_source_packages: [clang, gast, opt-einsum, termcolor, wrapt]
# Only early versions of these have wheels, which uv would prefer to the newest.
always_source: [promise, seqeval]

# These have compiled wheels, and yet build from source with no compiler.
optional_extensions: [markupsafe, pyrsistent, pyyaml, simplejson, sqlalchemy, tornado, wrapt]

# For a source package, a bound on a build tool that it needs and does not declare.
build_bounds: {"pyyaml>=5.4,<6.0.1": cython<3}

# The last version of each build tool before a change that broke older packages. `before` is the day of that change.
# A package's own bounds win over these.
preferred_tools:
  - {name: setuptools, version: 81.0.0}  # It has pkg_resources, which many a setup.py imports.
  # Later versions of these two refuse a version or a bound that is not of PEP 440, such as `>=3.`.
  - {name: setuptools, version: 65.7.0, before: "2023-01-15", pythons: "<3.12"}
  - {name: wheel, version: 0.38.4, before: "2023-01-15", pythons: "<3.12"}
  - {name: cython, version: 0.29.37, before: "2023-07-17", pythons: "<3.13"}

# If a setup.py matches one of these patterns, its build gets that package, whether or not it declares it.
undeclared:
  '^(from|import) Cython\b': cython
  '^(from|import) numpy\b': numpy
  '^(from|import) scipy\b': scipy
  '^(from|import) torch\b': torch
  '^(from|import) tensorflow\b': tensorflow
  '^(from|import) pybind11\b': pybind11
  '^(from|import) cffi\b': cffi
  '^(from|import) six\b': six
  '^(from|import) packaging\b': packaging
  '^(from|import) pkg_resources\b': setuptools<82
  '^from setuptools import .*\bFeature\b': setuptools<46
  '\buse_2to3\W+True': setuptools<58

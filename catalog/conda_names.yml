---
# For an environment.yml. A name that is not here is looked up on conda-forge when the lock is made: a Python package is
# taken from PyPI by the same name, and any other is left out with a note.

on_pypi:
  tensorflow: tensorflow
  tensorflow-base: tensorflow
  tensorflow-cpu: tensorflow-cpu
  tensorflow-eigen: tensorflow
  tensorflow-gpu: tensorflow-gpu
  tensorflow-mkl: intel-tensorflow
  brotli-python: brotli
  dask-core: dask
  keras-base: keras
  keras-gpu: keras
  matplotlib-base: matplotlib
  msgpack-python: msgpack
  numpy-base: numpy
  opencv: opencv-python-headless
  py-opencv: opencv-python-headless
  py-xgboost: xgboost
  pyqt: pyqt5
  pytables: tables
  python-annoy: annoy
  python-blosc: blosc
  python-fastjsonschema: fastjsonschema
  python-flatbuffers: flatbuffers
  python-graphviz: graphviz
  python-kaleido: kaleido
  python-lmdb: lmdb
  python-tzdata: tzdata
  python-xxhash: xxhash
  pytorch: torch
  pytorch-cpu: torch
  pytorch-gpu: torch
  ruamel_yaml: ruamel-yaml
  seaborn-base: seaborn

# A reason -> the names.
left_out:
  tfrig chooses the GPU's libraries: >-
    cudatoolkit(-dev)?|cuda(-.*)?|cudnn|cupti|nccl|tensorrt|nvcc_.*|pytorch-cuda|libcu(blas|fft|rand|solver|sparse|dnn).*
  each environment has its own: pip|python_abi
  they serve conda's builds, and wheels bring their own: >-
    _.*|mkl([-_].*)?|intel-openmp|blas|nomkl|cpuonly|glib|sip|pyqt(5-sip|-impl|chart|webengine)|conda(-.*)?|anaconda

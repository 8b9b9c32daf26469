---
# What cannot be read from a wheel. A rule holds for the `releases` that it names; docs/catalog.md explains the keys.

# CPUs

- releases: ">=1.6"
  cpu_flags: [avx]
  reason: the official wheels use AVX from 1.6 on
- releases: "==2.4.0"
  cpu_flags: [avx2]
  reason: this one patch was built with AVX2

# The cuDNN that a wheel was compiled against. From 2.16 the wheel ships cuDNN's header, which says so.

- releases: "<1.3"
  cudnn: 5.1.10
  reason: &compiled the constant in the machine code of CudnnSupport::Init
- releases: ">=1.3,<1.5"
  cudnn: 6.0.21
  reason: *compiled
- releases: "==1.6.*"
  cudnn: 7.0.4
  reason: *compiled
- releases: ">=1.5,<1.11,!=1.6.*"
  cudnn: 7.0.5
  reason: *compiled
- releases: "==1.11.*"
  cudnn: 7.2.1
  reason: *compiled
- releases: "==1.12.*"
  cudnn: 7.1.4
  reason: *compiled
- releases: ">=1.13,<1.15"
  cudnn: 7.3.0
  reason: *compiled
- releases: ">=1.15,<2.1"
  cudnn: 7.6.0
  reason: *compiled
- releases: ">=2.1,<2.4"
  cudnn: 7.6.4
  reason: *compiled
- releases: "==2.4.*"
  cudnn: 8.0.4
  reason: *compiled
- releases: ">=2.5,<2.12"
  cudnn: 8.1.0
  reason: *compiled
- releases: ">=2.12,<2.15"
  cudnn: 8.6.0
  reason: *compiled
- releases: "==2.15.*"
  cudnn: 8.9.4
  reason: the version in the wheel's own and-cuda extra; the published table once said 8.8

# TensorRT. From 1.15 the wheel says which it was compiled against, and asks for it by its major version.

- releases: ">=1.7,<1.11"
  tensorrt: 4.0.4
  reason: TensorFlow's guide to these releases names TensorRT 3.0.4
- releases: ">=1.11,<1.13"
  tensorrt: 4.1.2
  reason: the notes of 1.11 say that the wheels moved to TensorRT 4
- releases: ">=2.15,<2.18"
  tensorrt_soname: 8.6.1
  reason: its loader, when traced, asks for the full version

# MKL-DNN, now called oneDNN

- releases: "<2.5"
  extra: mkl_dnn
  wheel: intel-tensorflow
  reason: the official wheels have its kernels from 2.5 on, and before that only Intel's do
- releases: "<2.2"
  id: python-3.8
  pythons: "<3.8"
  reason: the gast that it pins cannot read Python 3.8, for which Intel has a wheel, so AutoGraph fails
- releases: ">=2.5"
  extra: mkl_dnn
  variables: {TF_ENABLE_ONEDNN_OPTS: "1"}
  reason: it is off by default before 2.9, and later on all but the newer CPUs

# Reports against a release with some libraries. Each is a warning, and verification decides.

- releases: "==2.21.*"
  libraries: {cudnn: "<9.24"}
  reason: with cuDNN 9.3 and 9.5 its convolutions are reported to find no algorithm, and 9.24 to repair that

# XLA on GPUs that it does not know. Without flags that make it work, a release is refused for those.

- releases: "==2.18.*"
  gpus: ">=10.0"
  xla_flags: ["--xla_gpu_enable_triton_gemm=false"]
  reason: its Triton aborts on a matrix product in float16, so XLA is told to leave those to cuBLAS
- releases: "==2.22.*"
  gpus: ">=10.0,!=12.0"
  reason: its XLA, which Keras uses by default, aborts there with a version of PTX that predates the GPU

# Checks that a release cannot take. Every release trains, saves and loads.

- releases: "<1.4"
  lacks: [fit]
  reason: tf.keras came with 1.4
- releases: "<1.14"
  lacks: [autograph, xla]
  reason: tf.function and tf.xla came with 1.14
- releases: ">=2"
  lacks: [session]
  reason: sessions are the way of TensorFlow 1

# Keras 2

- releases: ">=2.16"
  keras2: tf-keras
  reason: tf.keras is Keras 3 from 2.16 on
- releases: ">=2.16,<2.19"
  extra: keras2
  pythons: "<3.12"
  reason: its tf-keras passes a float to random.randint once a seed is set, which Python 3.12 rejects

# Python dependencies. The bounds hold for the user's own packages too.

- releases: "<2.10"
  bounds: ["protobuf<3.21"]
  reason: its generated code fails at import with protobuf 4
- releases: "<1.15"
  bounds: ["numpy<1.17"]
  yields: true
  reason: NumPy 1.17 warns about its dtypes at every import
- releases: "<2.5"
  id: numpy-1.20
  bounds: ["numpy<1.20"]
  reason: with NumPy 1.20 its recurrent layers fail on a symbolic tensor
- releases: "<2.9"
  bounds: ["numpy<1.24"]
  reason: it uses np.object and other aliases that NumPy 1.24 removed
- releases: "<2.5"
  bounds: ["h5py<3"]
  reason: it cannot load a Keras model through h5py 3, which gives strings for bytes
- releases: ">=1.4,<2"
  requires: [h5py]
  reason: tf.keras saves with h5py, which the early wheels do not declare
- releases: ">=1"
  requires: [setuptools]
  reason: many packages import pkg_resources or distutils, and do not declare it
- releases: ">=2.21"
  requires: [tensorboard]
  reason: tf.summary and Keras's TensorBoard callback need it, and the wheel no longer declares it
- releases: "<1.15"
  bounds: ["gast<0.3"]
  reason: its AutoGraph uses node types that gast 0.3 removed
- releases: "==2.6.*"
  bounds: ["keras<2.7", "tensorflow-estimator<2.7"]
  reason: 2.6.0 accepts Keras 2.7, with which it fails at import
- releases: "==2.13.*"
  beside: "ipython==8.23.0"
  bounds: ["ipython!=8.23.0"]
  reason: IPython 8.23 needs a newer typing-extensions than this release allows, and does not declare it
- releases: "<2.18"
  bounds: ["numpy<2"]
  reason: it was compiled against NumPy 1, and fails at import with NumPy 2
- releases: ">=2.18"
  bounds: ["numpy<3"]
  reason: it was compiled against NumPy 2
- releases: ">=2.20,<2.23"
  bounds: ["numpy<2.6"]
  reason: it sets attributes on np.issubdtype, which is a built-in from NumPy 2.6 on, and so fails at import
- releases: ">=2.22"
  bounds: ["numpy>=2"]
  reason: it declares NumPy 1.26, and crashes with it
- releases: ">=2.16"
  beside: "numpy<2"
  bounds: ["keras<3.16"]
  reason: Keras 3.16 needs NumPy 2 to save a model, and does not declare it
- releases: ">=2.16"
  bounds: ["keras<4"]
  reason: its tf.keras stands for Keras 3

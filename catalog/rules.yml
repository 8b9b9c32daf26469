---
# What cannot be read from a wheel. A rule holds for the `releases` that it names; docs/catalog.md explains the keys.

- releases: "<2.10"
  not_built: true
  reason: releases before 2.10 are not built into tfrig yet

# CPUs

- releases: ">=1.6"
  cpu_flags: [avx]
  reason: the official wheels use AVX from 1.6 on

# The cuDNN that a wheel was compiled against. From 2.16 the wheel ships cuDNN's header, which says so.

- releases: ">=2.5,<2.12"
  cudnn: 8.1.0
  reason: the constant in the machine code of CudnnSupport::Init
- releases: ">=2.12,<2.15"
  cudnn: 8.6.0
  reason: the constant in the machine code of CudnnSupport::Init
- releases: "==2.15.*"
  cudnn: 8.9.4
  reason: the version in the wheel's own and-cuda extra; the published table once said 8.8

# GPUs

- releases: ">=2.16,<2.22"
  gpus: ">=12.0"
  verdict: refuse
  reason: its kernels fail there with CUDA_ERROR_INVALID_PTX, although it has PTX
- releases: ">=2.22"
  gpus: ">=12.0"
  verdict: warn
  reason: earlier releases fail there with CUDA_ERROR_INVALID_PTX, and this one is untried

# Keras 2

- releases: ">=2.16"
  keras2: tf-keras
  reason: tf.keras is Keras 3 from 2.16 on
- releases: ">=2.16,<2.19"
  extra: keras2
  pythons: "<3.12"
  reason: its tf-keras passes a float to random.randint once a seed is set, which Python 3.12 rejects

# Python dependencies. The bounds hold for the user's own packages too.

- releases: "<2.18"
  bounds: ["numpy<2"]
  reason: it was compiled against NumPy 1, and fails at import with NumPy 2
- releases: ">=2.18"
  bounds: ["numpy<3"]
  reason: it was compiled against NumPy 2
- releases: ">=2.16"
  beside: "numpy<2"
  bounds: ["keras<3.16"]
  reason: Keras 3.16 needs NumPy 2 to save a model, and does not declare it
- releases: ">=2.16"
  bounds: ["keras<4"]
  reason: its tf.keras stands for Keras 3

---
# Written by `./run matrix`: the plans that passed, and their checks.
1.1 cpu:
  plan: 926990483e821ddc
  checks: [import, session, save-load]
1.2 cpu:
  plan: cfb44a77116841d2
  checks: [import, session, save-load]
1.3 cpu:
  plan: 26867b79c36d9997
  checks: [import, session, save-load]
1.4 cpu:
  plan: c4f0075f71b4c010
  checks: [import, session, fit, save-load]
1.5 cpu:
  plan: 829d668f1a95d9c4
  checks: [import, session, fit, save-load]
1.6 cpu:
  plan: ee86ef3c859fd0e8
  checks: [import, session, fit, save-load]
1.7 cpu:
  plan: 4ee6e9bdf43522f6
  checks: [import, session, fit, save-load]
1.8 cpu:
  plan: e5cbbdfdd48fe7e8
  checks: [import, session, fit, save-load]
1.9 cpu:
  plan: 7e94c22e38657d20
  checks: [import, session, fit, save-load]
1.10 cpu:
  plan: e77ec7bce5eec3e1
  checks: [import, session, fit, save-load]
1.11 cpu:
  plan: 91882ca8bc6a860d
  checks: [import, session, fit, save-load]
1.12 cpu:
  plan: 6b1b7ef9ec8f83cb
  checks: [import, session, fit, save-load, tensorboard]
1.13 cpu:
  plan: 7404095fe8db3adb
  checks: [import, session, fit, save-load, mkl_dnn, tensorboard]
1.13 cuda:
  plan: 38ce9c3e7f41271d
  checks: [import, session, fit, save-load, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
1.14 cpu:
  plan: b115ee3c5db669a0
  checks: [import, session, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
1.14 cuda:
  plan: ec1d9c124f4da307
  checks: [import, session, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
1.15 cpu:
  plan: 8c5013a0c54418d4
  checks: [import, session, fit, save-load, autograph, xla, tensorboard]
1.15 cuda:
  plan: 0675506f96479b9c
  checks: [import, session, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.0 cpu:
  plan: aff58c18372d985f
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.0 cuda:
  plan: 8ffbe1c4d85b2a6e
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.1 cpu:
  plan: 27126836c69a763a
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.1 cuda:
  plan: 2bb595454daf6987
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.2 cpu:
  plan: 33e8d12539e2d64e
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.2 cuda:
  plan: 27e4017151829d12
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.3 cpu:
  plan: 3672485e5db43758
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.3 cuda:
  plan: e53259441ecbff7f
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.4 cpu:
  plan: cc5e033869ea2e3e
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.4 cuda:
  plan: 38343b022c0a99cc
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.5 cpu:
  plan: 1a36d9f10c65fe18
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.5 cuda:
  plan: 4efa6ae5aacaf4e0
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.6 cpu:
  plan: a54a4dfdeb1feb9f
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.6 cuda:
  plan: 601a4e176b53367f
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.7 cpu:
  plan: 65d0ba3d0e575014
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.7 cuda:
  plan: 43a13103783fd45a
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.8 cpu:
  plan: 5b5a81a271dd8c46
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.8 cuda:
  plan: d95481ea23416a86
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.9 cpu:
  plan: 01b58ec1c502bedd
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.9 cuda:
  plan: ed0c5f91d4c3ff26
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.10 cpu:
  plan: a9a9d94ef4ce9bc8
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.10 cuda:
  plan: 1876f575750bab95
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.11 cpu:
  plan: 0d9e20e26a007e23
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.11 cuda:
  plan: 1ec09e9b3432832e
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.12 cpu:
  plan: 16c87f17a7a6320c
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, jax, tensorboard]
2.12 cuda:
  plan: 34621b440f097918
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, jax, tensorboard]
2.13 cpu:
  plan: ee8f1d118aa607f1
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.13 cuda:
  plan: 6cdea5a5632258dd
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.14 cpu:
  plan: 37065e140096859c
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.14 cuda:
  plan: 0f05f740b4f689c3
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, tensorboard]
2.15 cpu:
  plan: 4858d4d060e4efc8
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.15 cuda:
  plan: 7eade5a37633cc9e
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl, tensorboard]
2.16 cpu:
  plan: 8b78b76ab75a9462
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.16 cuda:
  plan: 703c43d894cca13e
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl, tensorboard]
2.17 cpu:
  plan: 792666180117d882
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.17 cuda:
  plan: f377a08a0ad94aab
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl, tensorboard]
2.18 cpu:
  plan: 99f55e5a2d2037ec
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.18 cuda:
  plan: 1e3686e20b26a716
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl, tensorboard]
2.19 cpu:
  plan: 8352f303cdf506d2
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.19 cuda:
  plan: 2a9da555cf4f791a
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl, tensorboard]
2.20 cpu:
  plan: 7f3ad3390fb4840b
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, tensorboard]
2.20 cuda:
  plan: 823067e772e13925
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl, tensorboard]
2.21 cpu:
  plan: 6a040e224568249a
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.21 cuda:
  plan: dd5abb3829abc908
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.22 cpu:
  plan: 3292ff0e22515cfc
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.22 cuda:
  plan: 0bac630946e20a89
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]

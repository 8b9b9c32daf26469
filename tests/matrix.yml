---
# Written by `./run matrix`: the plans that passed, and their checks.
1.1 cpu:
  plan: 479990038e047996
  checks: [import, session, save-load]
1.2 cpu:
  plan: 4176b6e063697761
  checks: [import, session, save-load]
1.3 cpu:
  plan: d0161b43b4bd0746
  checks: [import, session, save-load]
1.4 cpu:
  plan: a42e3de354396dd6
  checks: [import, session, fit, save-load]
1.5 cpu:
  plan: 87e04ca5fa93da0c
  checks: [import, session, fit, save-load]
1.6 cpu:
  plan: 413725e2d76e09b7
  checks: [import, session, fit, save-load]
1.7 cpu:
  plan: 1e21204acc215b2e
  checks: [import, session, fit, save-load]
1.8 cpu:
  plan: a101d562bbe45754
  checks: [import, session, fit, save-load]
1.9 cpu:
  plan: 4acb4322a13cf050
  checks: [import, session, fit, save-load]
1.10 cpu:
  plan: e3c790189e56affc
  checks: [import, session, fit, save-load]
1.11 cpu:
  plan: 3b7d1f6c28663985
  checks: [import, session, fit, save-load]
1.12 cpu:
  plan: dfec32894255c621
  checks: [import, session, fit, save-load]
1.13 cpu:
  plan: 4cb7c6437e43fe17
  checks: [import, session, fit, save-load, mkl_dnn]
1.13 cuda:
  plan: f47b4d07e7b79e35
  checks: [import, session, fit, save-load, libraries, cudnn-parts, ptxas, libdevice]
1.14 cpu:
  plan: 647a7dac647dcbb5
  checks: [import, session, fit, save-load, autograph, xla, mkl_dnn]
1.14 cuda:
  plan: a93ce430bf8829f3
  checks: [import, session, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
1.15 cpu:
  plan: 79ffe6382e43f586
  checks: [import, session, fit, save-load, autograph, xla, tensorboard]
1.15 cuda:
  plan: 0c79bda983770d5c
  checks: [import, session, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.0 cpu:
  plan: cf45c338cded65c9
  checks: [import, fit, save-load, autograph, xla]
2.0 cuda:
  plan: 6860393561758c09
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.1 cpu:
  plan: 8a4730c3b86e65cb
  checks: [import, fit, save-load, autograph, xla]
2.1 cuda:
  plan: 003cfbc807c1c47c
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.2 cpu:
  plan: 12bf9dd3fb38c8cc
  checks: [import, fit, save-load, autograph, xla]
2.2 cuda:
  plan: f7503733a1be22a9
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.3 cpu:
  plan: da54c3dd357c3a1a
  checks: [import, fit, save-load, autograph, xla]
2.3 cuda:
  plan: 0b203e454ae4f0f7
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.4 cpu:
  plan: 81fdff2285810b28
  checks: [import, fit, save-load, autograph, xla, tensorboard]
2.4 cuda:
  plan: 80262ccf7ba594dc
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.5 cpu:
  plan: fb971fcce2d66ca8
  checks: [import, fit, save-load, autograph, xla]
2.5 cuda:
  plan: 828a8958162c7537
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.6 cpu:
  plan: 297adcd98cb80ab9
  checks: [import, fit, save-load, autograph, xla]
2.6 cuda:
  plan: 096e31c3aa3ed70d
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.7 cpu:
  plan: 9d0bfb48d3cd3118
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.7 cuda:
  plan: d622b1995e539a1d
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.8 cpu:
  plan: 61f1ad181ae87e7a
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.8 cuda:
  plan: fe85cfa16d58e47a
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.9 cpu:
  plan: b53b84300deac3c2
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.9 cuda:
  plan: 3939cadaefc22f73
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.10 cpu:
  plan: 3a4bbb926ccf6a71
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.10 cuda:
  plan: 531d3a44ccf21665
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.11 cpu:
  plan: 8f077d3062422929
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.11 cuda:
  plan: ad4d42c6a1f2a2e3
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.12 cpu:
  plan: acf4cf0c52facf07
  checks: [import, fit, save-load, autograph, xla, mkl_dnn, jax]
2.12 cuda:
  plan: ceba3911c2bc863c
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, jax]
2.13 cpu:
  plan: abf01dccd314c309
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.13 cuda:
  plan: 553f563ea1559c6d
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.14 cpu:
  plan: 1be467b74d6edf39
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.14 cuda:
  plan: 982d2b21c849ed54
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.15 cpu:
  plan: 631d73f812c9fb65
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.15 cuda:
  plan: 7bd9129ed961557a
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.16 cpu:
  plan: 4097ffa5f429e858
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.16 cuda:
  plan: f4ad940b32a36341
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.17 cpu:
  plan: 3967d835b51c1a29
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.17 cuda:
  plan: a7e8d8454848ebfa
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.18 cpu:
  plan: 1d58cd518964b79d
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.18 cuda:
  plan: 8fbd4e41e2ed797b
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.19 cpu:
  plan: b888fbf804e8c6b9
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.19 cuda:
  plan: a4c883c65846df21
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.20 cpu:
  plan: 56236a053aed0515
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.20 cuda:
  plan: 084a8e288bf1b5eb
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.21 cpu:
  plan: 37c9d079e1db7934
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.21 cuda:
  plan: 8f49d16198d33b4f
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]
2.22 cpu:
  plan: 79ba62af79699a43
  checks: [import, fit, save-load, autograph, xla, mkl_dnn]
2.22 cuda:
  plan: b273ffd5de03d0ac
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice, nccl]

---
# Written by `./run matrix`: the plans that passed, and their checks.
1.14 cpu:
  plan: fcf6f4ea268d7678
  checks: [import, session, fit, save-load, autograph, xla]
2.0 cpu:
  plan: cf45c338cded65c9
  checks: [import, fit, save-load, autograph, xla]
2.6 cpu:
  plan: 297adcd98cb80ab9
  checks: [import, fit, save-load, autograph, xla]
2.10 cpu:
  plan: 0c45ce278b28d6f6
  checks: [import, fit, save-load, autograph, xla]
2.11 cpu:
  plan: 14dee9ecc562fcb1
  checks: [import, fit, save-load, autograph, xla]
2.12 cpu:
  plan: 185d4c33b12e8db4
  checks: [import, fit, save-load, autograph, xla]
2.12 cuda:
  plan: ceba3911c2bc863c
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.13 cpu:
  plan: a52cc76a63da5b2b
  checks: [import, fit, save-load, autograph, xla]
2.14 cpu:
  plan: fd8740300e6327a9
  checks: [import, fit, save-load, autograph, xla]
2.14 cuda:
  plan: 982d2b21c849ed54
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.15 cpu:
  plan: 31de3f284feaf12c
  checks: [import, fit, save-load, autograph, xla]
2.16 cpu:
  plan: 8a6f2795672b9991
  checks: [import, fit, save-load, autograph, xla]
2.17 cpu:
  plan: 6e09d0eaa045e151
  checks: [import, fit, save-load, autograph, xla]
2.18 cpu:
  plan: 7da931bcbf0e83a7
  checks: [import, fit, save-load, autograph, xla]
2.18 cuda:
  plan: 8fbd4e41e2ed797b
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.19 cpu:
  plan: 7c396ae0233f5e69
  checks: [import, fit, save-load, autograph, xla]
2.19 cuda:
  plan: a4c883c65846df21
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.20 cpu:
  plan: 1d50d88792e22f4e
  checks: [import, fit, save-load, autograph, xla]
2.20 cuda:
  plan: e9f4ff74f9450089
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.21 cpu:
  plan: da9d22f21b32879b
  checks: [import, fit, save-load, autograph, xla]
2.21 cuda:
  plan: ad9a9502ed598ca2
  checks: [import, fit, save-load, autograph, xla, loader, libraries, cudnn-parts, ptxas, libdevice]
2.22 cpu:
  plan: bb5de0c6b8d14e32
  checks: [import, fit, save-load, autograph, xla]

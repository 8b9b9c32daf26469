---
# What each problem code means, by subject. docs/problems.md is made from this, and a test compares it with the source.
Settings and projects:
  ambiguous-gpu: The name of a declared GPU fits several cards.
  ambiguous-version: A version has no quotes, so YAML has made a number of it that can mean two versions.
  bad-value: A setting, an argument or a line of a dependency file has a value that tfrig cannot take.
  changed-meanwhile: Someone saved `tfrig.yml`, a dependency file or a lock while tfrig was working.
  code-too-large: The project has more source files than tfrig reads.
  name-taken: A path that tfrig needs exists already, and tfrig did not make it.
  no-project: The command needs a project, and has found no `tfrig.yml`.
  no-such-section: The project has no group or extra of that name.
  requirements-note: Something in your dependency file is left out, or is not taken as it is written.
  unknown-variable: A variable or a key looks like a misspelling of one of tfrig's.
  venv-set-aside: Packages that pip had put into `.venv` were moved aside.
  venv-unusable: The project's `.venv` cannot be made.
Planning:
  component-unavailable: No source has a component for this TensorFlow.
  component-unusable: This release of TensorFlow cannot use an extra that you have asked for.
  cpu-flag-missing: TensorFlow uses instructions that this CPU lacks, such as AVX.
  faster-wheel-older: Intel's wheel would be faster, but it is an older patch release.
  file-unusable: A library that you have downloaded does not suit this TensorFlow.
  glibc-too-old: The host's glibc is too old for this TensorFlow.
  latest-differs: The version `latest` means different releases on different hosts.
  latest-held-back: The host or your packages keep `latest` from being the newest release.
  library-untried: This TensorFlow may not work with the version of a library that the GPU needs.
  needs-cuda: An extra is left out, because the environment is not for CUDA.
  needs-rocm: A component is left out, because the environment is not for ROCm.
  no-cuda-wheel: The wheel for this architecture is built for the CPU only.
  no-wheel: The release has no wheel for this architecture and accelerator.
  pin-unavailable: No source has the version of a component that you have pinned.
  pin-unusable: The version of a component that you have pinned does not work with this TensorFlow.
  python-held-back: Your packages keep the environment on an older Python.
  python-unsupported: This TensorFlow does not work on the Python that you have asked for.
  unknown-version: No release of TensorFlow matches the version or the date that you have given.
  unsupported-system: The host is not a Linux with glibc.
GPUs:
  fabric-not-ready: The fabric manager of a host with an NVSwitch is not running.
  gfx-overridden: A Radeon runs as another model of its family, which AMD does not support.
  gfx-unknown: Neither the driver nor the catalog knows this AMD GPU.
  feature-limited: On this GPU, TensorFlow goes without one feature, which the warning names.
  gfx-unsupported: This TensorFlow or its ROCm does not accept the AMD GPU.
  gpu-busy: Other jobs use the GPU, so tfrig cannot check it or replace its driver.
  gpu-denied: This user cannot open `/dev/kfd`, through which ROCm reaches the GPU.
  gpu-ignored: TensorFlow cannot use one of the host's GPUs, so the plan leaves that GPU out.
  gpu-known-fault: Some of this release's kernels are known not to load on the GPU, or its XLA cannot compile for it.
  gpu-through-ptx: The wheel has no machine code for the GPU, so the driver compiles kernels at their first use.
  gpu-too-new: The CUDA or cuDNN of this release does not know the GPU. From 2.5 on, it may work all the same.
  gpu-too-old: This release or its libraries have no code for so old a GPU.
  gpu-unknown: Neither the driver nor the catalog knows this NVIDIA GPU.
  gpu-unseen: The driver lists a GPU that CUDA or TensorFlow does not find.
  gpu-without-nccl: The wheel's NCCL has no code for the GPU. A single GPU does not need it.
  gpus-hidden: An environment variable hides some of the GPUs, which are therefore not checked.
  host-package-missing: ROCm needs a system package that the host lacks.
  no-gpu-checked: The environment is for a GPU, and no GPU was there to check it on.
  rocm-unavailable: The ROCm that this TensorFlow needs is not offered for the host's system.
  patch-mismatch: The wheel needs a patch for this GPU, and does not have the bytes that the patch expects.
  wheel-patched: The wheel's element-wise kernels are patched, so that a GPU after Hopper can load them.
The driver:
  apt-failed: An apt command has failed.
  apt-locked: Another program has used apt for longer than tfrig waits.
  dpkg-broken: The host's package system needs repair.
  driver-broken: The driver is installed, and does not work.
  driver-failed: The install of the driver has failed.
  driver-missing: The host has a GPU and no working driver.
  driver-needed: A driver must be installed, and you have not given your consent.
  driver-too-old: The driver is too old for this TensorFlow.
  driver-unavailable: No driver that suits these GPUs is available for the host's system.
  driver-would-remove: Installing the driver would remove another package.
  reboot-needed: The new driver works only after a reboot.
  root-needed: Installing the driver needs root, and tfrig could not become root.
  secure-boot: Secure Boot would reject the driver's module.
  undo-failed: A failed change to the driver could not be undone. The next run tries again.
Your packages:
  bound-yielded: Your packages need a version beyond one of the catalog's bounds, and your packages win.
  companion-pinned: You have pinned a companion beyond the version that is known to work. Verification decides.
  companion-untried: A companion has not been run with this TensorFlow. Verification decides.
  companion-unusable: No version of a companion works with this TensorFlow.
  conda-left-out: conda-forge cannot supply a program or library that your file lists or your packages need.
  conda-package-unknown: The setting `conda_packages` names a package that conda-forge does not have.
  conda-unsolvable: conda-forge has no set of packages that suits this host.
  group-left-out: A group of packages that was not chosen does not fit the rest as it stands, so the lock lacks it.
  search-timeout: The search for versions that fit together has reached `lock_timeout`.
  git-failed: A package from git cannot be fetched or built.
  package-by-address: One of your packages needs another from a URL, which you must add yourself.
  package-left-out: Two distributions have different code for one package, and only one is installed.
  package-not-on-index: A package is missing from the index that must serve it.
  package-outdated: A package has resolved to a much older version than you may expect.
  package-prerelease: A package has resolved to a pre-release, because no release fits.
  packages-conflict: Your packages cannot be resolved together with TensorFlow.
  packages-overlap: Two distributions have different code for one package, and neither can stand in for the other.
Locks and bundles:
  bundle-damaged: The bundle is damaged, or has a member that does not belong in it.
  bundle-mismatch: The bundle has no lock for this hardware class and these settings.
  bundle-settings: The environment comes from the bundle, whose settings differ from yours.
  bundle-too-large: The bundle would exceed its limits.
  format-newer: A later release of tfrig has written this lock, bundle or store.
  lock-damaged: The lock is damaged, or was cut short.
  lock-differs: The live generation was made from a lock that is not in the directory of the locks.
  lock-known-fault: The catalog has learnt that a version in the lock is broken.
  lock-missing: The run may not write a lock, and there is none.
  lock-shadowed: A package in `.venv` runs in place of the locked one.
  lock-stale: The run may not write a lock, and the lock does not fit today's settings or files.
  lock-unused: No host of the inventory uses one of the locks.
  update-unknown: You have asked to update a package that is not in the lock.
Downloads:
  archive-damaged: An archive is cut short, or damaged.
  archive-unsafe: An archive has a path that leads outside its own directory.
  bad-signature: An apt repository has no valid signature.
  certificate-untrusted: A server's certificate is not trusted.
  file-gone: A file of the lock is no longer at its source.
  hash-mismatch: A file does not have the hash that the lock or your requirements give.
  index-undated: The setting `as_of` needs the day of each file's upload, which an index does not give.
  hash-recorded: No hash is published for a file, so the lock has that of the first download.
  key-changed: An apt repository is signed by a key that tfrig does not trust.
  repository-damaged: The index of an apt repository lacks a hash, or names a path outside the repository.
  registry-denied: A registry, an index or the proxy refuses your user name or password.
  registry-unreachable: A registry, an index or a mirror gives no usable answer.
Installing and verifying:
  checks-waived: You have waived some checks.
  code-unresolved: Each of your files that uses TensorFlow lacks something, so the environment is not called verified.
  component-missing: A component of the lock is not in the store, because its role was skipped.
  disk-failed: The disk has reported an error, so nothing was switched.
  disk-full: The disk has filled up.
  disk-too-small: The disk has too little room for this install or build.
  files-damaged: Installed files differ from what tfrig installed.
  folder-unusable: tfrig cannot read or write a directory.
  install-failed: A package cannot be unpacked or built.
  keras-changes: The plan takes `tf.keras` from Keras 2 to Keras 3.
  not-installed: The environment is not installed.
  not-staged: The environment has no staged generation that is fit to go live.
  not-verified: The generation has not been verified, so nothing was switched.
  package-broken: One of your packages does not import, and did not before this change either.
  root-not-writable: This user cannot write to ROOT.
  root-unfit: The path or the file system of ROOT cannot be used.
  switch-not-lasting: The next install would undo this switch, because the settings ask for something else.
  verification-failed: A check has failed.
Rollback and gc:
  in-use: A process uses the environment that you want to uninstall.
  no-generation: The generation to roll back to does not exist.
  rollback-not-lasting: The next install would undo this rollback, because the settings or a dependency file ask for something else.
  shared-root: Other nodes may share ROOT, so removing anything needs your consent.
  verified-elsewhere: The GPUs or the driver have changed since this generation was verified.
Hosts and clusters:
  cluster-failed: The training or the all-reduce of the cluster's check has failed.
  cluster-lock: A host has another lock than the rest of the cluster.
  cluster-network: Some hosts of the cluster cannot reach each other.
  cluster-partial: The cluster's check goes on without some of the hosts.
  cluster-release: This TensorFlow is too old for the cluster's check.
  cluster-size: The cluster's check has too few hosts, or too many.
  cluster-slow: One link of the cluster is much slower than the others.
  cluster-timeout: The cluster's check has run out of time.
  controller-package-broken: A library of the controller has failed.
  controller-package-missing: The controller lacks a library or a program that this job needs.
  fleet-not-staged: The host was not switched, because another one has no verified staged generation.
  host-failed: tfrig could not run on the host, or has crashed.
  rollout-stopped: The host was left alone, because a canary or an earlier batch has failed.
  shared-root-conflict: Two nodes of one hardware class share ROOT, and ask for different things under one name.
  unreachable: Ansible cannot connect to the host.
Wheels, builds and exports:
  base-packages: ROCm needs system packages of the base image, which tfrig cannot check.
  benchmark-failed: A workload or your script has failed in the benchmark.
  build-failed: The build of TensorFlow has failed.
  build-option: This release cannot be built with one of your options.
  build-unavailable: tfrig lacks the source or a tool to build this release.
  builder-unfit: The builder lacks the CPU, the memory or a program that the build needs.
  export-copied: Some files were copied beside `pylock.toml`, because their URLs might show a token.
  export-failed: The export cannot be written.
  export-invalid: The exported `pylock.toml` is not valid by the rules of `packaging`, so some tools may refuse it.
  export-partial: A `pylock.toml` cannot hold all of this lock.
  licence-unknown: The bill of materials has no licence for some packages.
  wheel-damaged: The file is cut short, damaged, or not a wheel.
  wheel-not-built: The wheel has yet to be built.
  wheel-unreadable: The wheel does not say which GPU libraries it was built for.
  wheel-unusable: The wheel that you have named does not suit the request or the host.
The doctor's findings:
  cpu-only-build: The host has a GPU, and this TensorFlow was not built for it.
  cuda-mismatch: The host has the libraries of another CUDA than this TensorFlow needs.
  cudnn-too-old: The cuDNN that TensorFlow loads is too old for it.
  library-missing: A GPU library that TensorFlow needs is absent.
  library-path: The GPU libraries are installed where TensorFlow does not look.
  command-failed: The command that you gave the doctor has failed.
  module-shadowed: A file in your directory or on `PYTHONPATH` hides a module of Python's, or an installed one.
  optional-package-broken: TensorFlow imports a package only because it is installed, and that package fails.
  packages-crash: Two packages end the process when they are imported in one order.
  pythonpath-foreign: "`PYTHONPATH` has packages that were made for another Python."
  package-incompatible: A package is outside the bounds of this release of TensorFlow.
  python-unusable: The Python to examine does not exist, or does not start.
  tensorflow-broken: TensorFlow fails, for no cause that tfrig knows.
  tensorflow-missing: The Python has no TensorFlow.
  tensorflow-twice: Two TensorFlow packages have overwritten each other's files.

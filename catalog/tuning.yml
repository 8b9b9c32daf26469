---
# What `wheel: optimized` changes on a CPU. docs/wheels.md has the measurements, and docs/catalog.md the keys.
# A lock stores the `reason` of each tuning that it has, and is matched with this file by it. So keep its words.
#
# These were measured, and are left out since they are no faster: pinning threads with KMP_AFFINITY, keeping freed
# memory in the allocator, any other KMP_BLOCKTIME, and one operation at a time. With a single OpenMP thread, an LSTM is
# as fast as with the official wheel, but a convolutional model loses a third of its speed.

- releases: ">=1.12,<2.5"
  cpu_flags: [avx2]
  wheel: intel-tensorflow
  reason: Intel's wheel, whose MKL-DNN kernels the official one of this release lacks
  faster: trains convolutional models up to 3 times as fast
  slower: models of dense or LSTM layers alone, by up to 29%
- releases: ">=1.12"
  packages: [intel-tensorflow, intel-tensorflow-avx512]
  variables: {KMP_BLOCKTIME: "1"}
  at_start: [OMP_NUM_THREADS]
  reason: one OpenMP thread for each usable core, which sleeps after an idle millisecond to leave room for other operations
- releases: ">=1.12,<2.4"
  cpu_flags: [avx2]
  packages: [intel-tensorflow]
  at_start: [MKL_DEBUG_CPU_TYPE]
  reason: MKL's AVX2 kernels also on AMD CPUs, for which it would take its slowest
# The oneDNN of these releases counts cores only on Intel's CPUs.
# On AMD's it divides by zero, or silently computes nothing.
- releases: ">=2.5,<2.7"
  cpu_flags: [avx2]
  at_start: [TF_ENABLE_ONEDNN_OPTS]
  reason: oneDNN's kernels where the CPU is Intel's, the only kind on which those of this release work
- releases: ">=2.7"
  cpu_flags: [avx2]
  variables: {TF_ENABLE_ONEDNN_OPTS: "1"}
  mkl_dnn: true
  reason: oneDNN's kernels, which are off by default before 2.9, and later on all but the newer CPUs
- releases: ">=1.14"
  at_start: [TF_NUM_INTRAOP_THREADS, TF_NUM_INTEROP_THREADS]
  reason: no more threads than a container's CPU quota allows, which TensorFlow itself does not see

---
# How each era of TensorFlow is built.

# What a builder needs, in GB: memory in all and for each job, and free disk.
needs: {memory: 8, memory_for_a_job: 2, disk: 30}

# The releases that can be built with each option of the setting `build`.
options:
  xla: ">=1.1"
  mkl: ">=1.2"
  mpi: ">=1.3,<2.1"
  tensorrt: ">=1.6,<2.18"
  nccl: ">=1.8"
  rocm: ">=1.12"
  debug: ">=1.1"

# For a flag of /proc/cpuinfo, the -m options of the compilers that a build for such a CPU gets.
cpu_flags:
  sse4_2: [sse4_2]
  avx: [avx]
  avx2: [avx2, fma]
  avx512vl: [avx512f, avx512cd, avx512bw, avx512dq, avx512vl]

# Before the release `before`, TensorFlow's source lists no CUDA newer than `cuda`, and its Clang knows none.
newest_cuda: {before: "2.20", cuda: "12.6"}

# The toolchains. A release takes the first whose range has it. A source's own .bazelversion wins over `bazel`.
# Clang takes its C++ headers from GCC, and cannot read those of the newest. Builds for CUDA link with lld.
tools:
  - releases: ">=2.21"
    bazel: 7.7.0
    compiler: &clang18 {clangxx: "18", lld: "18", "sysroot_{platform}": "2.28",
                        "libstdcxx-devel_{platform}": "12.4", "libgcc-devel_{platform}": "12.4"}
  - {releases: ">=2.20", bazel: 7.4.1, compiler: *clang18}
  - {releases: ">=2.19", bazel: 6.5.0, compiler: *clang18}
  - releases: ">=2.16"
    bazel: 6.5.0
    compiler: {clangxx: "17", lld: "17", "sysroot_{platform}": "2.17", "gxx_impl_{platform}": "10.4"}
  - releases: ">=2.14"
    bazel: 6.1.0
    compiler: {clangxx: "16", lld: "16", "sysroot_{platform}": "2.17", "gxx_impl_{platform}": "10.4"}
  - {releases: ">=2.11", bazel: 5.3.0, compiler: &gcc9 {"gxx_impl_{platform}": "9", "sysroot_{platform}": "2.17"}}
  - {releases: ">=2.10", bazel: 5.1.1, compiler: *gcc9}
  - {releases: ">=2.9", bazel: 5.0.0, compiler: *gcc9}
  - {releases: ">=2.8", bazel: 4.2.1, compiler: &gcc7 {"gxx_impl_{platform}": "7", "sysroot_{platform}": "2.17"}}
  - {releases: ">=2.5", bazel: 3.7.2, compiler: *gcc7}
  - {releases: ">=2.3", bazel: 3.1.0, compiler: *gcc7}
  - {releases: ">=2.2", bazel: 2.0.0, compiler: *gcc7}
  - {releases: ">=2.1", bazel: 0.29.1, compiler: *gcc7}
  - {releases: ">=1.15", bazel: 0.26.1, compiler: *gcc7}
  - {releases: ">=1.14", bazel: 0.24.1, compiler: *gcc7}
  - {releases: ">=1.13", bazel: 0.19.2, compiler: *gcc7}
  - {releases: ">=1.9", bazel: 0.15.2, compiler: *gcc7}
  - {releases: ">=1.7", bazel: 0.10.0, compiler: *gcc7}
  - {releases: ">=1.5", bazel: 0.8.0, compiler: *gcc7}
  - {releases: ">=1.4", bazel: 0.5.4, compiler: *gcc7}
  - {releases: ">=1.1", bazel: 0.4.5, compiler: *gcc7}
# What every build takes from conda-forge beside its compiler. Python.h includes libxcrypt's header up to Python 3.10.
helpers: {binutils: "2", libxcrypt: "4.4", patch: "2", patchelf: "0", rsync: "3"}

# Every step that applies adds to the recipe, and a later answer replaces an earlier one.
#   when:      conditions that must all be met: an accelerator, an option that is on, or no-OPTION for one that is off
#   answers:   variables for ./configure, which asks for any that it misses
#   options:   for `bazel build`
#   packages:  for the Python that builds
#   tools:     more packages of conda-forge
#   of_the_builder:  programs that the source runs by their path, so that the store cannot supply them
#   edits:     a line that is added to a file of the source, where it is missing
#   rehearsal: commands for bash, which Bazel runs first. roles/tf_build/files/rehearsal.py sets their variables.
#   packager:  the program that makes the wheel, where Bazel's target does not
# @TOOLS@ and @OUT@ are directories on the builder.
steps:
  - releases: ">=1.1"
    packages: [numpy, wheel, setuptools, pip, packaging, requests, six]
    answers:
      PYTHON_BIN_PATH: "@TOOLS@/bin/python"
      USE_DEFAULT_PYTHON_LIB_PATH: "1"
      CC_OPT_FLAGS: -Wno-sign-compare  # The flags of the CPU are options below, so that tools are not built with them.
      TF_NEED_CUDA: "0"
      TF_NEED_ROCM: "0"
      TF_SET_ANDROID_WORKSPACE: "0"
      TF_DOWNLOAD_CLANG: "0"
      TF_NEED_CLANG: "0"
    options: [--compilation_mode=opt]
  - releases: "<2.5"
    answers: {TF_NEED_JEMALLOC: "1", TF_NEED_GCP: "0", TF_NEED_HDFS: "0", TF_NEED_S3: "0", TF_NEED_AWS: "0",
              TF_NEED_KAFKA: "0", TF_NEED_GDR: "0", TF_NEED_VERBS: "0", TF_NEED_NGRAPH: "0", TF_NEED_IGNITE: "0",
              TF_NEED_OPENCL: "0", TF_NEED_OPENCL_SYCL: "0", TF_NEED_MPI: "0", TF_NEED_MKL: "0"}
  - {releases: "<2", packages: [mock]}
  - releases: ">=1.4"
    rehearsal:
      python: echo '#include <Python.h>' | "$CXX" -xc++ -fsyntax-only "${PYTHON_FLAGS[@]}" -
      op: '"$CXX" -shared -fPIC -w "${COPTS[@]}" op.cc "${TENSORFLOW_FLAGS[@]}" -o op.so; "$TENSORFLOW" -B custom_op.py ./op.so'
  - releases: ">=1.4,<2.4"
    packages: [numpy<1.19]
    rehearsal: {numpy: '"$CXX" -std=c++11 -c -w "${PYTHON_FLAGS[@]}" ufunc.cc'}
  # These releases fetch some of Bazel's rules with git.
  - {releases: ">=1.15,<2.3", tools: {git: "2"}, rehearsal: {git: "@TOOLS@/opt/tf_build/bin/git --version"}}
  - {releases: ">=1.11,<2.11", packages: [keras-preprocessing, keras-applications]}
  - releases: ">=2.14"
    answers: {TF_NEED_CLANG: "1", CLANG_COMPILER_PATH: "{cc}", TF_PYTHON_VERSION: "{python}"}
    options: ["--repo_env=TF_PYTHON_VERSION={python}", "--repo_env=HERMETIC_PYTHON_VERSION={python}"]
    rehearsal: {offsetof: '"$CC" -c "${COPTS[@]}" -std=c99 -pedantic -Werror offsetof.c'}
  - {releases: ">=2.14", options: [--copt=-Wno-gnu-offsetof-extensions, --host_copt=-Wno-gnu-offsetof-extensions]}
  # Without this, Bazel fetches a compiler of its own.
  - {releases: ">=2.21", options: [--config=clang_local]}

  - releases: "<2.17"
    target: //tensorflow/tools/pip_package:build_pip_package
    packager: [bazel-bin/tensorflow/tools/pip_package/build_pip_package, "@OUT@"]
  - releases: ">=2.17"
    target: //tensorflow/tools/pip_package:wheel
    wheels_in: bazel-bin/tensorflow/tools/pip_package/wheel_house
    options: [--repo_env=WHEEL_NAME=tensorflow, --repo_env=ML_WHEEL_TYPE=release]
  # Bazel runs the action that packs the wheel with no environment, where it would not find our patchelf.
  - releases: ">=2.17"
    edits: [{file: tensorflow/tools/pip_package/utils/tf_wheel.bzl, after: ctx.actions.run(, add: "use_default_shell_env = True,"}]

  - {releases: ">=1.1", when: [xla], answers: {TF_ENABLE_XLA: "1"}}
  - {releases: ">=1.1", when: [no-xla], answers: {TF_ENABLE_XLA: "0"}, options: [--define=with_xla_support=false]}
  - {releases: ">=1.2", when: [mkl], options: [--config=mkl]}
  - {releases: "<1.4", when: [mkl], answers: {TF_NEED_MKL: "1", TF_DOWNLOAD_MKL: "1"}}
  - {releases: ">=1.3", when: [mpi], answers: {TF_NEED_MPI: "1", MPI_HOME: "@TOOLS@/opt/mpi"}}
  - {releases: ">=1.13", when: [no-nccl], options: [--config=nonccl]}
  - {releases: "<2.2", when: [debug], options: [--compilation_mode=dbg, --strip=never]}
  - {releases: ">=2.2", when: [debug], options: [--config=dbg]}

  - releases: ">=1.1"
    when: [cuda]
    answers: {TF_NEED_CUDA: "1", TF_CUDA_CLANG: "0", GCC_HOST_COMPILER_PATH: "{cc}", TF_NEED_TENSORRT: "0"}
    options: [--config=cuda]
  - {releases: ">=2.14", when: [cuda], answers: {TF_CUDA_CLANG: "1", CLANG_CUDA_COMPILER_PATH: "{cc}"}}
  - releases: "<2.18"
    when: [cuda]
    answers: {TF_CUDA_VERSION: "{cuda}", TF_CUDNN_VERSION: "{cudnn_major}", TF_CUDA_COMPUTE_CAPABILITIES: "{gpus}",
              TF_CUDA_PATHS: "{toolkit}", GCC_HOST_COMPILER_PREFIX: "@TOOLS@/opt/tf_build/bin"}
  # What TensorFlow takes from a toolkit, beside the libraries.
  - releases: ">=1.14,<2.18"
    when: [cuda, no-toolkit]
    rehearsal:
      toolkit: cd @TOOLS@/cuda; ls -L lib64/stubs/libcuda.so bin/{bin2c,fatbinary,nvlink,nvprune,crt/link.stub} include/cupti.h
      binutils: ls -L "$GCC_HOST_COMPILER_PREFIX"/{ar,ld,nm,objcopy,strip}
      version: '@TOOLS@/cuda/bin/nvcc --version | grep "release $TF_CUDA_VERSION," || { echo "error: not CUDA $TF_CUDA_VERSION"; false; }'
  - releases: ">=1.4,<2.14"
    when: [cuda]
    rehearsal: {kernel: '"$TOOLKIT/bin/nvcc" -ccbin "$CXX" -shared -Xcompiler -fPIC kernel.cu -o kernel.so'}
  - releases: ">=2.14,<2.18"
    when: [cuda]
    # The configuration cuda_clang of these releases would switch TensorRT on, and name GPUs of its own.
    options: ["--repo_env=TF_CUDA_COMPUTE_CAPABILITIES={gpus}"]
    # The C++ standard is that of TensorFlow's .bazelrc. With GNU's extensions, Clang 17 stops at __float128.
    rehearsal:
      kernel: '"$CXX" -std=c++17 -shared -fPIC -w --cuda-path="$TOOLKIT" "${CUDA_ARCHS[@]}" kernel.cu -L"$TOOLKIT/lib64" -lcudart -o kernel.so'
  - {releases: ">=2.14,<2.18", when: [cuda, no-tensorrt], options: [--repo_env=TF_NEED_TENSORRT=0]}
  - releases: "<1.14"
    when: [cuda]
    answers: {CUDA_TOOLKIT_PATH: "{home}", CUDNN_INSTALL_PATH: "{home}", TENSORRT_INSTALL_PATH: "{home}",
              NCCL_INSTALL_PATH: "{home}", NCCL_HDR_PATH: "{home}/include", TF_NCCL_VERSION: "1.3"}
  - {releases: ">=1.8,<1.14", when: [cuda, nccl], answers: {TF_NCCL_VERSION: "2"}}
  - {releases: "<2.18", when: [cuda, tensorrt], answers: {TF_NEED_TENSORRT: "1"}}
  # Bazel fetches CUDA itself, by the hashes in TensorFlow's source. nvcc knows newer GPUs than Clang does.
  - releases: ">=2.18"
    when: [cuda]
    answers: {HERMETIC_CUDA_VERSION: "{cuda}.0", HERMETIC_CUDNN_VERSION: "{cudnn}",
              HERMETIC_CUDA_COMPUTE_CAPABILITIES: "{gpus}"}
    options: [--config=cuda_wheel]
    of_the_builder: [/usr/bin/ar]
    rehearsal:
      kernel: |
        @TOOLS@/cuda/bin/nvcc -ccbin "$CXX" -c -Xcompiler -fPIC kernel.cu
        "$CXX" -shared -fuse-ld=lld kernel.o -L@TOOLS@/cuda/lib64 -lcudart_static -o kernel.so
  - {releases: ">=2.19", when: [cuda], options: [--config=cuda_nvcc]}
  # The configurations above name versions and GPUs of their own, so ours come after them.
  - releases: ">=2.18"
    when: [cuda]
    options: ["--repo_env=HERMETIC_CUDA_VERSION={cuda}.0", "--repo_env=HERMETIC_CUDNN_VERSION={cudnn}",
              "--repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES={gpus}"]

  - releases: ">=1.12"
    when: [rocm]
    answers: {TF_NEED_ROCM: "1", ROCM_PATH: "{home}", TF_ROCM_AMDGPU_TARGETS: "{gpus}"}
    options: [--config=rocm]

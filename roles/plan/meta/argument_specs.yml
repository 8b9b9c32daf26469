---
# The one list of variables: docs/variables.md is generated from it. Types are raw because tfrig reads the values
# itself: Ansible would turn an unquoted 2.10 into "2.1" without a word.
argument_specs:
  main:
    short_description: Probe a host and say what would be installed
    description:
      - It changes nothing and asks no registry. C(tfrig_plan_result.report) is the report.
    options: &options
      tfrig_tensorflow:
        description: >-
          C("2.15") for the best patch for this host, C("2.15.0") for exactly that, a range such as C(">=2.16,<2.19"),
          or C(latest) for the newest that this host can run on its accelerator.
        type: raw
        default: latest
      tfrig_accelerator:
        description: >-
          C(cuda), C(rocm), C(cpu) or C(auto), which never picks C(cpu) on a host with a usable kind of GPU.
          Either GPU on a host without one builds the stack and warns that no GPU was checked.
        type: raw
        default: auto
      tfrig_python:
        description: A series such as C("3.11"). C(auto) takes 3.12, or the nearest for which there is a wheel.
        type: raw
        default: auto
      tfrig_with:
        description: >-
          Any of C(tensorrt), C(nccl), C(mkl_dnn), C(mpi), C(nvcc), C(compiler), C(horovod), C(keras2)
          and C(jupyter).
          What the wheel needs comes without asking.
        type: raw
        default: []
      tfrig_versions:
        description: >-
          Pins for C(cuda), C(cudnn), C(nccl), C(ptxas), C(tensorrt), C(mpi) and C(rocm), checked against the wheel
          and the GPUs, as in C({cuda: "12.4", cudnn: "8.9"}).
        type: raw
        default: {}
      tfrig_mpi:
        description: C(mpich) or C(openmpi). C(auto) is MPICH, but on Python 3.6.
        type: raw
        default: auto
      tfrig_files:
        description: >-
          C(cudnn), C(nccl) or C(tensorrt) -> a tarball or Debian package on the controller, which you downloaded
          from NVIDIA. It is used in place of the catalog's.
        type: raw
        default: {}
      tfrig_wheel:
        description: >-
          C(optimized) for the fastest wheel and settings that fit, C(official) for the stock wheel with stock
          settings, C(build), a name of the catalog such as C(nvidia), or a wheel's path on the controller or URL.
        type: raw
        default: optimized
      tfrig_wheel_sha256:
        description: The hash that a named wheel must have. Without it, the lock records that of the first fetch.
        type: raw
      tfrig_build:
        description: >-
          For a build: the switches C(xla), C(mkl), C(mpi), C(tensorrt), C(nccl) and C(debug), and C(source),
          C(source_sha256), C(bazel), C(toolkit) and C(options).
        type: raw
        default: {}
      tfrig_packages:
        description: More Python packages, each as pip takes it. They resolve into the same lock.
        type: raw
        default: []
      tfrig_requirements:
        description: >-
          A project's file on the controller, from the inventory's directory or the current one: a requirements file,
          C(environment.yml), C(pyproject.toml), C(setup.cfg), C(Pipfile), or the lock of uv, Poetry, Pipenv or
          C(pylock.toml). It may be a list of them. Their packages join those of C(tfrig_packages).
        type: raw
      tfrig_package_indexes:
        description: >-
          A package -> the one index from which it comes: a URL, a directory, or C(default) for the usual index.
          It wins over what the project's files say.
        type: raw
        default: {}
      tfrig_as_of:
        description: A date, such as C(2019-12-31). TensorFlow and the Python packages are the newest that existed then.
        type: raw
      tfrig_allow_unsupported_gpu:
        description: >-
          Plan for a GPU that is newer than the libraries, or on which the release is known to fail,
          and let verification decide.
        type: raw
        default: false
      tfrig_gfx_override:
        description: >-
          Run a Radeon that ROCm does not accept as another of its family, through C(HSA_OVERRIDE_GFX_VERSION).
        type: raw
        default: false
      tfrig_project:
        description: >-
          The directory, on the controller, of a project with a C(tfrig.yml). Its settings and locks are used, and every
          other variable wins over them.
        type: raw
      tfrig_envs:
        description: >-
          Name -> settings, as above without the prefix: C({old: {tensorflow: "2.10"}, main: {}}). Entries inherit the
          settings above, and a removed entry stays installed. Without it there is one environment, C(default).
        type: raw
      tfrig_root:
        description: The directory on the host. By default C(/opt/tfrig) for root, else C(~/.local/share/tfrig).
        type: raw
      tfrig_lock_dir:
        description: The directory of the locks. By default C(locks/) in the project or beside the inventory, else C(./locks).
        type: raw
      tfrig_update:
        description: C(true) renews the lock. A list of packages moves only those and what they force.
        type: raw
        default: false
      tfrig_frozen:
        description: Fail where a lock is missing or stale.
        type: raw
        default: false
      tfrig_cache_dir:
        description: The controller's cache. It also holds the downloads of an install on the controller itself.
        type: raw
        default: ~/.cache/tfrig
      tfrig_mirrors:
        description: >-
          C({pypi: URL, conda: URL, nvidia: URL}): a simple index, the conda-forge channel's own directory, and the directory
          that holds NVIDIA's C(cuda/repos) and C(machine-learning/repos). Any other source of C(catalog/vendors.yml),
          and C(debian), can be named too. A URL may hold C(user:password@).
          By default C(UV_DEFAULT_INDEX), C(PIP_INDEX_URL) and C(CONDA_CHANNEL_ALIAS) on the
          controller, else the public registries.
        type: raw
      tfrig_proxy:
        description: A proxy for the controller and the hosts. By default each follows its own C(HTTPS_PROXY).
        type: raw
      tfrig_ca_bundle:
        description: >-
          A PEM file on the controller, whose certificates it and the hosts trust beside their own while they fetch.
          By default C(SSL_CERT_FILE), C(REQUESTS_CA_BUNDLE), C(CURL_CA_BUNDLE) or C(PIP_CERT).
        type: raw
      tfrig_fetch:
        description: >-
          Who downloads: the C(controller), once for all hosts, or the C(hosts), each for itself. C(auto) is the
          controller where a run has more than one remote host.
        type: raw
        default: auto
      tfrig_canary:
        description: How many hosts go first. If one of them does not pass, every other is left as it is.
        type: raw
        default: 0
      tfrig_batch:
        description: How many hosts go together after that, as a number or a share.
        type: raw
        default: 100%
      tfrig_max_failures:
        description: No further batch starts once more than this share of the hosts before it have failed.
        type: raw
        default: 100%
      tfrig_driver:
        description: >-
          C(auto) installs a missing driver, C(upgrade) may replace one that is too old, C(keep) never touches
          it, and C(image) installs for the declared GPU and loads nothing.
        type: raw
        default: auto
      tfrig_driver_source:
        description: C(ubuntu), C(debian) or C(nvidia). C(auto) takes the distribution's own wherever it has a fit.
        type: raw
        default: auto
      tfrig_gpu_users:
        description: >-
          Users who must be able to use AMD GPUs. They join the group of C(/dev/kfd), and root verifies as the first.
          By default the user who connects.
        type: raw
      tfrig_apt_timeout:
        description: How many seconds the driver's install waits for another user of apt.
        type: raw
        default: 600
      tfrig_reboot:
        description: Consent to reboot a host whose new driver needs it. The controller is never rebooted.
        type: raw
        default: false
      tfrig_hardware:
        description: Declared hardware, which replaces what the probe finds, key by key. A GPU may be given by C(name).
        type: raw
      tfrig_probe:
        description: With C(false), C(plan.yml) and C(lock.yml) contact no host.
        type: raw
        default: true
      tfrig_only:
        description: >-
          Names of the environments that this run concerns. For C(rollback.yml), C(verify.yml) and C(uninstall.yml)
          they need only be installed.
        type: raw
      tfrig_bundle:
        description: >-
          A file on the controller. C(bundle.yml) writes it, by default as C(./tfrig-bundle.tar). Other playbooks take
          locks and files from it alone.
        type: raw
      tfrig_check_hashes:
        description: Compare installed files by content too, not only by size, time and mode.
        type: raw
        default: false
      tfrig_skip_checks:
        description: >-
          Names of checks that are waived, or patterns such as C(gpu*-xla). Each is C(skipped) in the report, with a
          warning.
        type: raw
        default: []
      tfrig_shared_root:
        description: >-
          Whether other nodes share ROOT. C(auto) goes by the type of its file system, such as NFS or Lustre.
        type: raw
        default: auto
      tfrig_generation:
        description: The number of the generation that C(rollback.yml) goes to.
        type: raw
        default: parent
      tfrig_restore_lock:
        description: Have C(rollback.yml) also write that generation's lock to C(tfrig_lock_dir).
        type: raw
        default: false
      tfrig_keep:
        description: How many older generations of each environment C(gc.yml) keeps.
        type: raw
        default: 2
      tfrig_keep_cache:
        description: With C(false), C(gc.yml) also removes the downloads of the generations that it keeps.
        type: raw
        default: true
      tfrig_keep_modules:
        description: >-
          Whether C(gc.yml) keeps the generations that modules name, or a list of the versions that stay, such as C(2.15) or
          C(main/2.15.1). C(auto) keeps them where a host has Lmod, Environment Modules, Slurm or a shared ROOT.
        type: raw
        default: auto
      tfrig_force:
        description: Consent to C(gc.yml) and C(uninstall.yml) on a shared ROOT, and to uninstalling what is in use.
        type: raw
        default: false
      tfrig_cluster_interface:
        description: >-
          The network interface over which C(cluster_check.yml) trains, such as C(ib0). By default that of the host's
          name, else that by which Ansible reaches it, else that of its default route.
        type: raw
      tfrig_cluster_port:
        description: The port on which each host's TensorFlow then listens. By default the first that is free from 29500.
        type: raw
      tfrig_cluster_timeout:
        description: The seconds that C(cluster_check.yml) may take.
        type: raw
        default: 300
      tfrig_export:
        description: What C(export.yml) writes, of C(cyclonedx), C(pylock) and C(oci).
        type: raw
      tfrig_export_path:
        description: >-
          Its file on the controller, or a directory, which several locks need. By default the current directory.
        type: raw
      tfrig_export_base:
        description: For C(oci), the image to build on. It is a name in Docker, or the path of an archive.
        type: raw
      tfrig_builder:
        description: The host of the inventory that builds. By default one of those that need the wheel.
        type: raw
      tfrig_build_cache:
        description: Bazel's cache, as a directory on the builder or a URL. By default a directory in ROOT.
        type: raw
      tfrig_build_jobs:
        description: How many compilers run at once. By default one for each core, and for each 2 GB of free memory.
        type: raw
      tfrig_build_disk:
        description: The GB of free disk without which a build does not start.
        type: raw
        default: 30
      tfrig_benchmark_rounds:
        description: How often C(benchmark.yml) runs each workload on each side.
        type: raw
        default: 5
      tfrig_benchmark_script:
        description: >-
          A Python script that C(benchmark.yml) times in place of its own workloads. A path on the host, or else a single
          file on the controller.
        type: raw
      tfrig_benchmark_args:
        description: The arguments of that script, as a list or as one line.
        type: raw
      tfrig_doctor_python:
        description: >-
          The Python that C(doctor.yml) examines: a path, a name on C(PATH), or a venv's directory. By default that of the
          environment C(default), else C(python3).
        type: raw
      tfrig_doctor_timeout:
        description: How many seconds C(doctor.yml) lets TensorFlow run.
        type: raw
        default: 300
      tfrig_report_dir:
        description: Where the controller writes C(HOST.json), C(fleet.html) and a benchmark's chart.
        type: raw

  lock:
    short_description: Probe a host and write the locks that are missing or stale
    options: *options

  install:
    short_description: Probe a host, lock, and see what the host lacks
    description:
      - C(tfrig_plan_result.pending) says whether the other roles have anything to do.
    options: *options

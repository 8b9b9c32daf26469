---
# ROCm: where each release can be had, for which systems and GPUs, and AMD's wheels for it.
# The wheels that PyPI has, up to ROCm 6.0, are in wheels.yml.

# For each OS, the suite of AMD's apt repositories that AMD's guide tells it to use.
suites: {ubuntu-20.04: focal, ubuntu-22.04: jammy, ubuntu-24.04: noble, ubuntu-26.04: resolute,
         debian-12: jammy, debian-13: noble}

# The ways in which ROCm is served.
#   packages:   what is installed, with its dependencies in the same repository, except those in `without`
#   if_there:   packages that only some releases have, or have split from others
#   libraries:  what TensorFlow links or opens by name
#   lacks:      the `libraries` that this form does not have
#   borrowed:   libraries that AMD's packages expect of the system, taken from conda-forge
#   replaced:   the system's packages that `borrowed` stands in for. The host must have all other dependencies.
forms:
  apt:
    packages: [hip-runtime-amd, miopen-hip, rocblas, rccl, hipfft, rocrand, hipsolver, hipsparse,
               rocm-llvm, rocm-device-libs]
    # MIOpen compiles kernels at run time, with the headers of HIP and rocRAND.
    if_there: [hip-dev, rocrand-dev, hiprand, hipblas, hipblaslt, roctracer, roctracer-dev, rocprofiler-sdk,
               hsa-amd-aqlprofile]
    without: [rocminfo]
    libraries: &all [amdhip64, hsa-runtime64, MIOpen, rocblas, rccl, hipfft, rocrand, hipsolver, rocsolver, hipsparse]
    # libgcc has libatomic and libquadmath. The linker needs libxml2.so.2, whose last version is 2.13, and
    # libxml2 needs libiconv.
    borrowed: {libdrm: 2.4.129 h7cc23a3_0, libnuma: 2.0.18 hb03c661_4, elfutils: 0.194 h849f50c_0,
               libgcc: &libgcc 15.2.0 he0feb66_20, libxml2: 2.13.5 h0d44e9d_1, libiconv: 1.18 h3b78370_2}
    replaced: [libdrm2, libdrm-amdgpu1, libnuma1, libelf1, libelf1t64, libdw1, libdw1t64, libatomic1, libquadmath0,
               libxml2]
  pip:
    packages: [rocm-sdk-core, rocm-sdk-libraries, "rocm-sdk-device-{target}"]
    libraries: *all
    borrowed: {libgcc: *libgcc}
  debian:
    packages: [libamdhip64-5, librocblas0, librccl1, libhipfft0, librocrand1, lld-17, rocm-device-libs-17]
    # Every Debian with Python has these.
    without: [libc6, libgcc-s1, libstdc++6, zlib1g, libzstd1, liblzma5, libtinfo6, libffi8, libsqlite3-0, libmd0,
              libdrm-common]
    libraries: [amdhip64, hsa-runtime64, MIOpen, rocblas, rccl, hipfft, rocrand]
    lacks: [MIOpen]

# The releases of ROCm, oldest first.
#   systems:  the systems for which AMD, or Debian, offers it
#   targets:  GPUs that its libraries have code for and that TensorFlow's builds for it accept
#   at:       a source and a directory below it; for `debian`, a repository of vendors.yml
#   amdgpu:   the directory of AMD's kernel driver that came with it
#   wheels:   the Pythons of each of AMD's wheels. `wheels_at` is the source and the page that lists them.
releases:
  - {version: 5.0.2, form: apt, at: [amd, rocm/apt/5.0.2], suite: ubuntu, amdgpu: 21.50.2,
     systems: [ubuntu-20.04], targets: &rocm5 [gfx900, gfx906, gfx908, gfx90a, gfx1030]}
  - {version: 5.1.3, form: apt, at: [amd, rocm/apt/5.1.3], suite: ubuntu, amdgpu: 22.10.3,
     systems: [ubuntu-20.04], targets: *rocm5}
  - {version: 5.2.3, form: apt, at: [amd, rocm/apt/5.2.3], suite: ubuntu, amdgpu: 22.20.3,
     systems: [ubuntu-20.04], targets: *rocm5}
  - {version: 5.3.3, form: apt, at: [amd, rocm/apt/5.3.3], amdgpu: 5.3.3,
     systems: &older [ubuntu-20.04, ubuntu-22.04], targets: *rocm5}
  - {version: 5.4.3, form: apt, at: [amd, rocm/apt/5.4.3], amdgpu: 5.4.3, systems: *older, targets: *rocm5}
  - {version: 5.5.3, form: apt, at: [amd, rocm/apt/5.5.3], amdgpu: 5.5.3, systems: *older, targets: *rocm5}
  - {version: 5.6.1, form: apt, at: [amd, rocm/apt/5.6.1], amdgpu: 5.6.1, systems: *older, targets: *rocm5}
  - {version: 5.7.1, form: debian, at: [debian, debian-13], systems: [debian-13], targets: *rocm5}
  - {version: 5.7.3, form: apt, at: [amd, rocm/apt/5.7.3], amdgpu: 5.7.3, systems: *older, targets: *rocm5}
  - {version: 6.0.3, form: apt, at: [amd, rocm/apt/6.0.3], amdgpu: 6.0.3, systems: *older,
     targets: &rocm6 [gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100]}
  - {version: 6.1.5, form: apt, at: [amd, rocm/apt/6.1.5], amdgpu: 6.1.5, systems: *older, targets: *rocm6,
     wheels_at: [amd, rocm/manylinux/rocm-rel-6.1], wheels: {2.13.1: ["3.9"], 2.14.0: ["3.9"], 2.15.0: ["3.10"]}}
  - {version: 6.2.4, form: apt, at: [amd, rocm/apt/6.2.4], amdgpu: 6.2.4,
     systems: [ubuntu-22.04, ubuntu-24.04], targets: *rocm6,
     wheels_at: [amd, rocm/manylinux/rocm-rel-6.2],
     wheels: {2.14.1: &cp39 ["3.9", "3.10"], 2.15.1: *cp39, 2.16.1: *cp39}}
  - {version: 6.3.4, form: apt, at: [amd, rocm/apt/6.3.4], amdgpu: 6.3.4,
     systems: &newer [ubuntu-22.04, ubuntu-24.04, debian-12], targets: *rocm6,
     wheels_at: [amd, rocm/manylinux/rocm-rel-6.3.3],
     wheels: {2.15.1: ["3.10"], 2.16.2: &cp312 ["3.10", "3.12"], 2.17.0: *cp312}}
  - {version: 6.4.4, form: apt, at: [amd, rocm/apt/6.4.4], amdgpu: 6.4.4, systems: *newer,
     targets: [gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101, gfx1200, gfx1201],
     wheels_at: [amd, rocm/manylinux/rocm-rel-6.4.2], wheels: {2.16.2: *cp312, 2.17.1: *cp312, 2.18.1: *cp312}}
  - {version: 7.0.3, form: apt, at: [amd, rocm/apt/7.0.3], amdgpu: 30.20.1,
     systems: &newest [ubuntu-22.04, ubuntu-24.04, debian-12, debian-13],
     targets: &rocm7 [gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1200, gfx1201],
     wheels_at: [amd, rocm/manylinux/rocm-rel-7.0], wheels: {2.17.1: *cp312, 2.18.1: *cp312, 2.19.0: *cp312}}
  - {version: 7.1.1, form: apt, at: [amd, rocm/apt/7.1.1], amdgpu: 30.20.1, systems: *newest, targets: *rocm7,
     wheels_at: [amd, rocm/manylinux/rocm-rel-7.1], wheels: &tf220 {2.18.1: *cp312, 2.19.1: *cp312, 2.20.0: *cp312}}
  - {version: 7.2.4, form: apt, at: [amd, rocm/apt/7.2.4], amdgpu: 30.30.3, systems: *newest, targets: *rocm7,
     wheels_at: [amd, rocm/manylinux/rocm-rel-7.2], wheels: *tf220}
  - {version: 7.14.1, form: pip, at: [amd_packages, rocm/whl-multi-arch], amdgpu: "31.40",
     systems: &any [ubuntu-22.04, ubuntu-24.04, ubuntu-26.04, debian-12, debian-13],
     targets: &instinct [gfx90a, gfx942, gfx950], wheels_at: &frameworks [amd_frameworks, whl-multi-arch/tensorflow-rocm],
     wheels: &tf221 {2.19.1: ["3.12"], 2.20.0: ["3.12"], 2.21.0: ["3.12"]}}
  - {version: 10.0.0, form: pip, at: &stable [amd_stable, rocm/whl-next], amdgpu: "31.50", systems: *any,
     targets: *instinct, wheels_at: *frameworks, wheels: *tf221}
  - {version: 10.1.0, form: pip, at: *stable, amdgpu: "31.60", systems: *any, targets: *instinct,
     wheels_at: *frameworks, wheels: &last {2.20.0: ["3.12"], 2.21.0: ["3.12"]}}
  - {version: 10.2.0, form: pip, at: *stable, amdgpu: "31.60", systems: *any, targets: *instinct,
     wheels_at: *frameworks, wheels: *last}

# What ROCm needs of the host and conda-forge cannot replace, by OS.
# Either package meets `a | b`, and messages name `a`.
#   certain:      false if the need is only reported by others. A lack is then a warning, and verification decides.
#   for_the_gpu:  true if only a GPU needs the packages. On a host with none, a lack is then a warning.
host_packages:
  - rocm: "<5.3"
    reason: its compiler links libtinfo.so.5
    packages: {ubuntu-20.04: [libtinfo5]}
  - rocm: ">=6.1,<6.3"
    reason: hipSOLVER links SuiteSparse, under the system's own sonames
    packages: {ubuntu-20.04: &cholmod [libcholmod3, libsuitesparseconfig5], ubuntu-22.04: *cholmod,
               ubuntu-24.04: [libcholmod5, libsuitesparseconfig7]}
  - rocm: "==5.4.*"
    for_the_gpu: true
    reason: &compiles MIOpen compiles kernels at run time, and some include C++ headers
    packages: &headers
      ubuntu-20.04: [libstdc++-9-dev | libstdc++-dev]
      ubuntu-22.04: [libstdc++-12-dev | libstdc++-dev]
      ubuntu-24.04: [libstdc++-14-dev | libstdc++-dev]
      ubuntu-26.04: [libstdc++-15-dev | libstdc++-dev]
      debian-12: [libstdc++-12-dev | libstdc++-dev]
      debian-13: [libstdc++-14-dev | libstdc++-dev]
  - {rocm: ">=7.1,<10.1", certain: false, reason: *compiles, packages: *headers}

# For each target, the other GPUs of its family that run its code when `gfx_override` is set.
overrides:
  gfx1030: [gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  gfx1100: [gfx1101, gfx1102, gfx1103, gfx1150, gfx1151]

# The GPUs that are part of a CPU. On a host with no other, `accelerator: auto` means `cpu`.
integrated: [gfx902, gfx909, gfx90c, gfx1033, gfx1035, gfx1036, gfx1037, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153]

# For hosts with no driver: the PCI ids of each target, as patterns.
pci:
  gfx900: ["686?", 687f]
  gfx906: ["66a?"]
  gfx908: ["738[8ce]", "7390"]
  gfx90a: ["740[8cf]", "7410"]
  gfx942: ["74[ab]?"]
  gfx950: ["75[ab]?"]
  gfx1030: ["73a?", 73bf]
  gfx1031: ["73c[013]", "73d[a-f]"]
  gfx1032: ["73e?", 73ff]
  gfx1034: ["742[0-4]", 743f]
  gfx1100: ["744[89abc]", 745e]
  gfx1101: ["746[01]", "747[0e]"]
  gfx1102: [73f0, "748?", "749[9f]"]
  gfx1200: ["7590"]
  gfx1201: ["755[01]"]

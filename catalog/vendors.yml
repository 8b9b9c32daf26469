---
# What only a vendor serves, and on which terms.

# The URL of each source. The setting `mirrors` replaces one by its name.
sources:
  nvidia: https://developer.download.nvidia.com/compute
  github: https://github.com
  amd: https://repo.radeon.com
  amd_packages: https://repo.amd.com
  amd_stable: https://stable.repo.amd.com
  amd_frameworks: https://rocm.frameworks.amd.com

# Signed apt repositories. Their packages are unpacked into the store, so the Ubuntu in a path need not be the host's.
# Only the driver is installed from one, and then from that of the host's own OS.
# The key is fetched from beside the index, or from where `source:` or `catalog:` says. It counts only if it has one of
# the fingerprints.
repositories:
  cuda-1604:
    {source: nvidia, path: cuda/repos/ubuntu1604/x86_64, key: 3bf863cc.pub,
     fingerprints: &cuda [EB693B3035CD5710E231E123A4B469963BF863CC]}
  cuda-1804:
    {source: nvidia, path: cuda/repos/ubuntu1804/x86_64, key: 3bf863cc.pub, fingerprints: *cuda}
  cuda-2004:
    {source: nvidia, path: cuda/repos/ubuntu2004/x86_64, key: 3bf863cc.pub, fingerprints: *cuda}
  cuda-2204:
    {source: nvidia, path: cuda/repos/ubuntu2204/x86_64, key: 3bf863cc.pub, fingerprints: *cuda}
  cuda-2404:
    {source: nvidia, path: cuda/repos/ubuntu2404/x86_64, key: 3bf863cc.pub, fingerprints: *cuda}
  cuda-2604:
    {source: nvidia, path: cuda/repos/ubuntu2604/x86_64, key: 60DF8A40.pub,
     fingerprints: [14BAFBC7562AD710CA04E69905FBB6DA60DF8A40]}
  cuda-12:
    {source: nvidia, path: cuda/repos/debian12/x86_64, key: 3bf863cc.pub, fingerprints: *cuda}
  # The machine-learning repositories kept the key that the CUDA repositories gave up in 2022.
  learning-1404:
    {source: nvidia, path: machine-learning/repos/ubuntu1404/x86_64, key: 7fa2af80.pub,
     fingerprints: &learning [AE09FE4BBD223A84B2CCFCE3F60F4B3D7FA2AF80]}
  learning-1604:
    {source: nvidia, path: machine-learning/repos/ubuntu1604/x86_64, key: 7fa2af80.pub, fingerprints: *learning}
  learning-1804:
    {source: nvidia, path: machine-learning/repos/ubuntu1804/x86_64, key: 7fa2af80.pub, fingerprints: *learning}
  # The URL of the source `debian` is that which the host's own apt uses.
  debian-13:
    {source: debian, path: "", suite: trixie, area: main, key: "catalog:keys/debian-13.gpg",
     fingerprints: [41587F7DB8C774BCCF131416762F67A0B2C39DE4]}
  # rocm.yml gives each release's own path and suite.
  amd:
    {source: amd, path: rocm/apt, suite: noble, area: main, key: "source:rocm/rocm.gpg.key",
     fingerprints: [CA8BB4727A47B4D09B4EE8969386B48A1A693C5C]}

# Terms that are not open source. `of` names a component or TensorFlow's package, whichever source it comes from.
licences:
  - of: cuda
    name: NVIDIA CUDA Toolkit EULA
    url: https://docs.nvidia.com/cuda/eula/
  - of: cudnn
    name: NVIDIA cuDNN licence
    url: https://docs.nvidia.com/deeplearning/cudnn/latest/reference/eula.html
  - of: tensorrt
    name: NVIDIA TensorRT licence
    url: https://docs.nvidia.com/deeplearning/tensorrt/sla/
  - of: nvshmem
    name: NVIDIA NVSHMEM licence
    url: https://docs.nvidia.com/nvshmem/api/sla.html
  - &intel
    of: intel-tensorflow
    name: Intel Simplified Software License
    url: https://www.intel.com/content/www/us/en/developer/articles/license/end-user-license-agreement.html
  - {<<: *intel, of: intel-tensorflow-avx512}
  - {<<: *intel, of: mklml}

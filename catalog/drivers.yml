---
# Where each branch of the NVIDIA driver can be had. gpus.yml has the first and the last branch of each architecture.

# The branches of each OS and source, best first: 580 has the longest support. The distribution's own source is first.
# A host takes the first branch that its apt can install, since a distribution may drop a branch, or turn its packages
# into those of a later one.
offers:
  ubuntu-20.04: {ubuntu: [580, 570, 535, 470], nvidia: [570, 535, 470]}
  ubuntu-22.04: {ubuntu: [580, 595, 570, 535, 470], nvidia: [580, 595, 610, 570, 535]}
  ubuntu-24.04: {ubuntu: [580, 595, 570, 535, 470], nvidia: [580, 595, 610, 570]}
  ubuntu-26.04: {ubuntu: [580, 595], nvidia: [595, 610]}
  debian-12: {debian: [535, 470], nvidia: [580, 595, 610, 570]}
  debian-13: {debian: [550]}

# For the source `nvidia`: each OS's repository in vendors.yml.
repositories:
  {ubuntu-20.04: cuda-2004, ubuntu-22.04: cuda-2204, ubuntu-24.04: cuda-2404, ubuntu-26.04: cuda-2604,
   debian-12: cuda-12}

# The open modules are the default from this branch on, where every GPU can use them.
open_from: 560

# Cards that differ from their architecture, by PCI id, as NVIDIA's supported-gpus.json has them.
last_branch: {"0fef": 367, "0ff2": 367, "11bf": 367}
without_open: ["1e09", "1f0b", "2189"]

# The names of the packages. The first entry whose source, `branches` and `open` fit is used.
# {open} is "-open" or nothing, and {server} is "-server" or, for a desktop, nothing.
#   headless, desktop:  the libraries and tools, without and with what a screen needs. The first gives the version.
#   signed:             built and signed modules, for a {kernel} release or for a kernel's metapackage
#   dkms:               the module's source, to be built on the host
#   fabric:             names under which the fabric manager may be found
packages:
  - source: ubuntu
    headless: ["nvidia-utils-{branch}{server}", "nvidia-headless-no-dkms-{branch}{server}{open}"]
    desktop: ["nvidia-utils-{branch}{server}", "nvidia-driver-{branch}{server}{open}"]
    signed: "linux-modules-nvidia-{branch}{server}{open}-{kernel}"
    dkms: ["nvidia-dkms-{branch}{server}{open}"]
    fabric: ["nvidia-fabricmanager-{branch}"]
  - source: nvidia
    branches: "<590"
    open: false
    headless: &closed ["cuda-drivers-{branch}"]
    desktop: *closed
    fabric: &fabric ["nvidia-fabricmanager-{branch}", nvidia-fabricmanager]
  - source: nvidia
    branches: "<590"
    headless: &open ["nvidia-open-{branch}"]
    desktop: *open
    fabric: *fabric
  # From branch 590 the names carry no branch, so a pin of apt's chooses it.
  - {source: nvidia, open: false, headless: [cuda-drivers], desktop: [cuda-drivers], fabric: *fabric}
  - {source: nvidia, headless: [nvidia-open], desktop: [nvidia-open], fabric: *fabric}
  - source: debian
    branches: "==470"
    headless: [libnvidia-tesla-470-cuda1, nvidia-tesla-470-smi]
    desktop: [libnvidia-tesla-470-cuda1, nvidia-tesla-470-smi, nvidia-tesla-470-driver]
    dkms: [nvidia-tesla-470-kernel-dkms]
  - source: debian
    headless: [libcuda1, nvidia-smi, nvidia-persistenced]
    desktop: [libcuda1, nvidia-smi, nvidia-persistenced, nvidia-driver]
    dkms: ["nvidia{open}-kernel-dkms"]

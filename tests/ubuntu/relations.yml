---
# How Ubuntu packages the NVIDIA driver: facts from debian/control of its source packages nvidia-graphics-drivers-*.
# The kernel's packages, in archive.py, follow Ubuntu's package pages.

# A part of the driver -> what it depends on. Its package is PART-BRANCH, with -server and -open as they apply.
#   =  the very same version     ~  any revision of it     *  has an open flavour too
#   as: the virtual package that it provides and conflicts with, so that branches exclude each other
#   tied: from branch 570 it depends on this very version of nvidia-kernel-common
parts:
  nvidia-kernel-common: {as: nvidia-kernel-common}
  nvidia-kernel-source*: {as: nvidia-kernel-source}
  nvidia-dkms*: {as: nvidia-dkms-kernel, needs: [~nvidia-kernel-source*, ~nvidia-kernel-common], others: [dkms]}
  nvidia-utils: {as: nvidia-utils, tied: true, needs: [libnvidia-compute]}
  libnvidia-compute: {as: libnvidia-compute, tied: true}
  nvidia-compute-utils: {as: nvidia-compute-utils, needs: [libnvidia-compute]}
  libnvidia-cfg1: {as: libnvidia-cfg1-any, tied: true}
  libnvidia-common: {as: libnvidia-common, tied: true}
  libnvidia-gl: {as: libnvidia-gl, tied: true, needs: [libnvidia-common], others: [libnvidia-egl-wayland1]}
  libnvidia-extra: {as: libnvidia-extra, tied: true}
  libnvidia-fbc1: {as: libnvidia-fbc1, tied: true}
  libnvidia-decode: {as: libnvidia-decode, tied: true, needs: [=libnvidia-compute]}
  libnvidia-encode: {as: libnvidia-encode, tied: true}
  xserver-xorg-video-nvidia: {as: xorg-driver-binary, needs: [=libnvidia-cfg1]}
  nvidia-headless-no-dkms*:
    needs: [~nvidia-kernel-common, =nvidia-kernel-source*, =libnvidia-compute, =nvidia-compute-utils, =libnvidia-cfg1]
  nvidia-headless*: {as: nvidia-headless, needs: [nvidia-headless-no-dkms*, nvidia-dkms*]}
  nvidia-driver*:
    needs: [=libnvidia-gl, ~nvidia-dkms*, ~nvidia-kernel-common, =nvidia-kernel-source*, =libnvidia-compute,
            =libnvidia-extra, =nvidia-compute-utils, =libnvidia-decode, =libnvidia-encode, =nvidia-utils,
            =xserver-xorg-video-nvidia, =libnvidia-cfg1, =libnvidia-fbc1]

# Each branch's version today, and in the earlier archive from which a test's host was installed.
versions:
  470-server: [470.256.02, 470.239.06]
  535-server: [535.288.01, 535.183.01]
  "535": [535.288.01, 535.183.01]
  570-server: [570.211.01, 570.172.08]
  580-server: [580.126.20, 580.95.05]
  "580": ["580.142", 580.95.05]
  590-server: [590.48.01, 590.48.01]
  595-server: [595.58.03, 595.45.04]

# Today's branches. One with another beside it is transitional: it keeps its version, and only depends on that one.
releases:
  "20.04": {470-server: null, 535-server: null, 570-server: 580-server, 580-server: null}
  "22.04": {470-server: null, 535-server: null, 570-server: 580-server, 580-server: null, "580": null}
  "24.04": {470-server: null, 535-server: null, "535": null, 570-server: 580-server, 580-server: null, "580": null,
            590-server: 595-server, 595-server: null}
  "26.04": {535-server: 580-server, 570-server: 580-server, 580-server: null, "580": null, 590-server: 595-server,
            595-server: null}

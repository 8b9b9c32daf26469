#!/bin/sh
# What udev does in the initramfs when it meets an NVIDIA card.
[ "$1" = prereqs ] && exit
modprobe --use-blacklist nouveau

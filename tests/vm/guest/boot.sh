#!/bin/sh
# QEMU has no NVIDIA card, so sysfs shows one. nouveau has it whenever the kernel has really loaded nouveau.
modprobe --all qemu_fw_cfg virtio_net
install -m 644 /sys/firmware/qemu_fw_cfg/by_name/opt/key/raw /run/key
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up
cat > /run/add-card <<'END'
mount -t tmpfs card /sys/bus/pci/devices
mkdir /sys/bus/pci/devices/0000:00:1e.0
cd /sys/bus/pci/devices/0000:00:1e.0
echo 0x10de > vendor; echo 0x1eb8 > device; echo 0x030200 > class
if [ -d /sys/bus/pci/drivers/nouveau ]; then ln -s /sys/bus/pci/drivers/nouveau driver; fi
END
if [ -e /etc/has-card ]; then sh /run/add-card; fi

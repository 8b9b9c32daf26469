#!/bin/sh
# Run once, while the image is built.
set -eu
cd /usr/local/lib/guest
useradd --create-home --groups sudo tester
echo tester:sw0rdfish | chpasswd
printf 'AuthorizedKeysFile /run/key\nAllowTcpForwarding remote\n' > /etc/ssh/sshd_config.d/test.conf
install -D boot.sh /etc/rc.local
mkdir /etc/systemd/system/ssh.service.d
printf '[Unit]\nAfter=rc-local.service\n' > /etc/systemd/system/ssh.service.d/test.conf
systemctl disable nfs-server nfs-client.target rpcbind rpcbind.socket nvidia-persistenced e2scrub_reap
systemctl mask timers.target getty.target
: > /etc/fstab

# Ubuntu's and NVIDIA's packages cannot be relied on for a blacklist, so Debian's goes.
rm /etc/modprobe.d/nvidia-blacklists-nouveau.conf /etc/modules-load.d/nvidia.conf
printf 'virtio_pci\nvirtio_blk\next4\n' >> /etc/initramfs-tools/modules
install initramfs_hook.sh /etc/initramfs-tools/hooks/nouveau
install initramfs_card.sh /etc/initramfs-tools/scripts/init-top/card
update-initramfs -u -k all

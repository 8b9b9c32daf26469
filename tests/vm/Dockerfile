# The stage `guest` is the virtual machine's file system. The last stage holds QEMU, and the disk made from that.
ARG BASE
FROM ${BASE} AS guest
ENV DEBIAN_FRONTEND=noninteractive
RUN sed -i 's/ main$/ main contrib non-free non-free-firmware/' /etc/apt/sources.list && apt-get update -qq \
    && mkdir -p /etc/initramfs-tools/conf.d && printf 'MODULES=list\nCOMPRESS=lz4\n' > /etc/initramfs-tools/conf.d/small \
    && apt-get install -qq --no-install-recommends lz4 linux-image-amd64 linux-headers-amd64 systemd-sysv dbus udev \
        iproute2 openssh-server sudo nfs-kernel-server dkms mokutil shim-signed grub-efi-amd64-signed
# DKMS builds NVIDIA's real module, and signs it with a key that it makes.
RUN apt-get install -qq --no-install-recommends nvidia-kernel-dkms libcuda1 nvidia-smi nvidia-persistenced && apt-get clean
COPY guest/ /usr/local/lib/guest/
RUN sh /usr/local/lib/guest/set_up.sh

FROM ${BASE} AS emulator
RUN apt-get update -qq && apt-get install -qq --no-install-recommends qemu-system-x86 qemu-utils ovmf && apt-get clean

FROM emulator AS disk
COPY --from=guest / /guest
RUN cd /guest && rm -f .dockerenv && echo '127.0.0.1 localhost guest' > etc/hosts && echo guest > etc/hostname \
    && mke2fs -q -t ext4 -L guest -d . /raw 6G && mkdir -p /machine/esp/EFI/BOOT /machine/esp/EFI/debian \
    && qemu-img convert -O qcow2 /raw /machine/disk.qcow2 && rm /raw && cp var/lib/dkms/mok.pub /machine \
    && cp usr/lib/shim/shimx64.efi.signed /machine/esp/EFI/BOOT/BOOTX64.EFI \
    && cp usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed /machine/esp/EFI/BOOT/grubx64.efi \
    && cp usr/local/lib/guest/grub.cfg /machine/esp/EFI/debian

FROM emulator
COPY --from=disk /machine /machine

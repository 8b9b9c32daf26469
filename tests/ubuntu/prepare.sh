#!/bin/sh
# For a container with empty packages: what their scripts call, and what takes the place of the kernel's tools.
set -eu
echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/quick
cd /usr/bin
cat > modinfo <<'END'
#!/bin/sh
for file in /lib/modules/"$2"/updates/nvidia.ko /lib/modules/"$2"/kernel/*/nvidia.ko; do
    [ -e "$file" ] && echo "filename: $file" && exec cat "$file"
done
END
printf '#!/bin/sh\nexec step initramfs update 1\n' > update-initramfs
# /fault has a kind, and the number of the step that it strikes.
cat > step <<'END'
#!/bin/sh
echo "$*" >> /steps
[ "$*" != "$(cat /broken 2>/dev/null)" ] || exit 1
[ -e /fault ] && read -r kind number < /fault && [ "$(wc -l < /steps)" = "$number" ] || exit 0
case $kind in
    always) echo "$*" > /broken ;;
    kill-module) kill -9 "$(cat /module.pid)"; exit 0 ;;
    kill-tree)
        tree= parent=$PPID
        until [ "$parent" = "$(cat /module.pid)" ]; do tree="$tree $parent" parent=$(cut -d' ' -f4 "/proc/$parent/stat"); done
        kill -9 "$parent" $tree ;;
    kill-all) kill -9 -1 ;;
esac
exit 1
END
chmod +x modinfo update-initramfs step

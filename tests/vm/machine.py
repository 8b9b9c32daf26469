"""A virtual machine with UEFI, shim, GRUB and Debian's kernel, which QEMU emulates in a container."""

import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.support.playbooks import CHECKOUT, run_play, run_playbook

PASSWORD = "sw0rdfish"
BOOT_SECONDS = 900
#: That of shim, under which it files the keys that a machine's owner has enrolled.
SHIM = "605dab50-e046-4300-abb6-3dd810dd8b23"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Machine:
    """It reaches no network. Its disk outlives `stop`, and holds only what the guest had written to it."""

    def __init__(self, image, directory, secure_boot=False, options=()):
        self.directory, self._image, self._options, self._port = directory, image, list(options), free_port()
        self._name, self._secure_boot, self._qemu = f"tfrig-vm-{self._port}", secure_boot, None
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / "key"], check=True)
        variables = "/usr/share/OVMF/OVMF_VARS_4M" + (".ms.fd" if secure_boot else ".fd")
        script = f"qemu-img create -q -f qcow2 -F qcow2 -b /machine/disk.qcow2 disk; cp {variables} variables"
        subprocess.run(self._in_container("sh", "-ec", f"{script}; cp /machine/mok.pub .; chmod a+w *s"), check=True)

    def _in_container(self, *command):
        options = ["--rm", "--network=host", f"--name={self._name}", f"--volume={self.directory}:/vm", "--workdir=/vm"]
        return ["docker", "run", *options, self._image, *command]

    def enrol_the_key_of_dkms(self):
        """What choosing Enroll MOK on the console does. The machine must be off."""
        tool = Path(sys.executable).with_name("virt-fw-vars")
        command = [tool, "--inplace", "variables", "--add-mok", SHIM, "mok.pub"]
        subprocess.run(command, cwd=self.directory, capture_output=True, check=True)

    def start(self):
        firmware = "/usr/share/OVMF/OVMF_CODE_4M" + (".secboot.fd" if self._secure_boot else ".fd")
        options = f"""
            -accel tcg -cpu Haswell-v4,check=off -m 2048 -nodefaults -display none -serial file:console
            -machine q35,smm={"on" if self._secure_boot else "off"} -fw_cfg name=opt/key,file=key.pub
            -drive if=pflash,format=raw,readonly=on,file={firmware} -drive if=pflash,format=raw,file=variables
            -drive if=virtio,format=raw,readonly=on,file=fat:/machine/esp -drive if=virtio,cache=unsafe,file=disk
            -netdev user,id=ssh,restrict=on,hostfwd=tcp:127.0.0.1:{self._port}-:22
            -device virtio-net-pci,netdev=ssh,romfile= -device virtio-rng-pci
        """
        # GRUB may hang after a warm reset, so each boot has a new QEMU.
        again = ("sh", "-c", 'while qemu-system-x86_64 -no-reboot "$@"; do :; done', "-")
        self._qemu = subprocess.Popen(self._in_container(*again, *options.split(), *self._options))
        return self

    def wait(self, not_boot=None):
        deadline, command = time.monotonic() + BOOT_SECONDS, self.ssh("cat /proc/sys/kernel/random/boot_id")
        while subprocess.run(command, capture_output=True, text=True, check=False).stdout in ("", not_boot):
            assert self._qemu.poll() is None and time.monotonic() < deadline, self.console
            time.sleep(1)
        return self

    def stop(self):
        """As if the plug were pulled."""
        subprocess.run(["docker", "kill", self._name], capture_output=True, check=False)
        self._qemu.wait()

    def reboot(self):
        before = self.boot_id
        subprocess.run(self.ssh("reboot"), capture_output=True, check=False)
        self.wait(not_boot=before)

    @property
    def console(self):
        return (self.directory / "console").read_text(errors="replace")[-3000:]

    @property
    def boot_id(self):
        return self.shell("cat /proc/sys/kernel/random/boot_id")

    @property
    def _ssh_options(self):
        settings = ("StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=ERROR", "ConnectTimeout=20")
        settings += ("ServerAliveInterval=5", "ServerAliveCountMax=100")
        return ["-F/dev/null", f"-i{self.directory / 'key'}", f"-oPort={self._port}", *(f"-o{x}" for x in settings)]

    def ssh(self, command, *options):
        return ["ssh", *self._ssh_options, *options, "root@127.0.0.1", command]

    def shell(self, script, *arguments, stdin=""):
        command = self.ssh(shlex.join(["sh", "-ec", script, "-", *map(str, arguments)]))
        return subprocess.check_output(command, input=stdin, text=True)

    def play(self, *tasks, **settings):
        """As a user who has a password for sudo."""
        host = {"ansible_host": "127.0.0.1", "ansible_user": "tester", "ansible_become_password": PASSWORD}
        host |= {"ansible_ssh_common_args": shlex.join(self._ssh_options), "ansible_timeout": 120}
        host |= {"ansible_python_interpreter": "/usr/bin/python3", "ansible_pipelining": True}

        def playbook(*arguments, **more):
            places = {"lock_dir": self.directory / "locks", "cache_dir": self.directory / "cache"}
            return run_playbook(self.directory, *arguments, inventory="guest,", **places, **more)

        return run_play(playbook, self.directory, {"vars": host, "tasks": list(tasks)}, **settings)

    def for_the_fault_driver(self, mirror):
        """Copies the host's half of tfrig in. Gives the command that serves its operations."""
        files = ["--exclude=__pycache__", "plugins/module_utils", "tests/faults/striker.py"]
        archive = subprocess.check_output(["tar", "-C", CHECKOUT, "-c", *files])
        subprocess.run(
            self.ssh("mkdir /code; cd /code; tar -x; python3 -m compileall -q .; sync"), input=archive, check=True
        )
        port = mirror.url.rpartition(":")[2]
        return self.ssh("cd /code; python3 -m tests.faults.striker", f"-R{port}:127.0.0.1:{port}")

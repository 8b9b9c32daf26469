"""Empty packages with the names and relations of Ubuntu's. Their scripts call `step`, through which a test fails."""

from pathlib import Path

import yaml

from tests.support.apt_repository import build_deb

TABLE = yaml.safe_load(Path(__file__).with_name("relations.yml").read_text())
OLD_KERNEL, NEW_KERNEL = "6.8.0-50-generic", "6.8.0-51-generic"
DKMS = b"""#!/bin/sh
rm -f /lib/modules/*/updates/nvidia.ko  # The real one needs no headers to remove a module.
for build in /lib/modules/*/build; do
    [ "$1" = remove ] || install -D -t "${build%/build}/updates" /usr/src/nvidia-*/nvidia.ko || true
done
"""


def module(version, is_open):
    return f"version: {version}\nlicense: {'Dual MIT/GPL' if is_open else 'NVIDIA'}\n".encode()


def libraries(version):
    name = "usr/lib/x86_64-linux-gnu/libnvidia-ml.so"
    return {f"{name}.{version}": version.encode(), f"{name}.1": f"libnvidia-ml.so.{version}"}


def package(directory, name, version, files=(), scripts=(), **fields):
    files = {f"usr/share/{name}/version": version.encode(), **dict(files)}
    for script in ("preinst", "postinst", "prerm", "postrm"):
        own = dict(scripts).get(script, "")
        files[f"DEBIAN/{script}"] = f'#!/bin/sh -e\nstep {name}={version} {script} "$1"\n{own}\n'.encode()
    build_deb(directory, name, version, files, "none", **{key: ", ".join(value) for key, value in fields.items()})


def kernel(directory, release):
    version = release.removesuffix("-generic").replace("-", ".")
    package(directory, f"linux-image-{release}", version, {f"boot/vmlinuz-{release}": b""})
    package(directory, f"linux-modules-extra-{release}", version)
    build = {"postinst": "! command -v dkms || dkms autoinstall"}
    package(directory, f"linux-headers-{release}", version, {f"lib/modules/{release}/build/Makefile": b""}, build)
    for kind in ("image", "headers"):
        package(directory, f"linux-{kind}-generic", version, depends=[f"linux-{kind}-{release}"])
    metapackages = [f"linux-{kind}-generic (= {version})" for kind in ("image", "headers")]
    package(directory, "linux-generic", version, depends=metapackages)
    package(directory, "linux-image-extra-virtual", version, depends=metapackages[:1])


def name_of(part, branch, flavour):
    return f"{part.strip('=~*')}-{branch}{flavour if part.endswith('*') else ''}"


def parts(branch):
    for part in TABLE["parts"]:
        for flavour in ("", "-open") if part.endswith("*") and branch > "500" else ("",):
            yield part, flavour


def driver(directory, branch, upstream, kernels, revision="0ubuntu1"):
    version, common = f"{upstream}-{revision}", f"nvidia-kernel-common-{branch}"
    bounds = {"=": [f" (= {version})"], "~": [f" (<= {upstream}-1)", f" (>= {upstream})"]}
    firmware = [f"nvidia-firmware-{branch}-{upstream}"] if branch > "500" else []
    for name in firmware:
        package(directory, name, version)
    for part, flavour in parts(branch):
        facts, files, scripts = TABLE["parts"][part], {}, {}
        depends = [
            name_of(x, branch, flavour) + each for x in facts.get("needs", []) for each in bounds.get(x[0], [""])
        ]
        depends += facts.get("others", []) + ([f"{common}-{upstream}"] if facts.get("tied") and branch > "570" else [])
        virtual = [facts["as"]] if "as" in facts else []
        fields = {"depends": depends, "conflicts": virtual, "replaces": virtual, "provides": virtual}
        if part == "nvidia-kernel-common":
            fields |= {"depends": firmware, "provides": [*virtual, f"{common}-{upstream}"]}
            files = {
                "etc/modprobe.d/nvidia.conf": branch.encode(),
                "DEBIAN/conffiles": b"/etc/modprobe.d/nvidia.conf\n",
            }
        elif part == "libnvidia-compute":
            files = libraries(upstream)
        elif part == "nvidia-kernel-source*":
            files = {f"usr/src/nvidia-{upstream}/nvidia.ko": module(upstream, flavour)}
        elif part == "nvidia-dkms*":
            scripts = {"postinst": "dkms autoinstall", "prerm": "dkms remove"}
        elif part == "nvidia-driver*" and (flavour or "server" not in branch):
            fields["recommends"] = ["nvidia-prime"]
        package(directory, name_of(part, branch, flavour), version, files, scripts, **fields)
    for flavour in {flavour for __, flavour in parts(branch)}:
        name = f"linux-modules-nvidia-{branch}{flavour}"
        for release in kernels:
            own = release.removesuffix("-generic").replace("-", ".") + ("+1" if kernels[1:] else "")
            files = {f"lib/modules/{release}/kernel/nvidia-{branch}{flavour}/nvidia.ko": module(upstream, flavour)}
            depends = [f"linux-image-{release}", *(common + each for each in bounds["~"])]
            package(directory, f"{name}-{release}", own, files, depends=depends)
        provides = [f"nvidia-dkms-{branch}{flavour} (= {version})"]
        package(directory, f"{name}-generic", own, depends=[f"{name}-{release} (= {own})"], provides=provides)
    if "server" in branch:
        package(directory, f"nvidia-fabricmanager-{branch[:3]}", version, conflicts=["fm"], provides=["fm"])


def transition(directory, branch, upstream, later):
    for part, flavour in parts(branch):
        depends = [name_of(part, later, flavour)]
        package(directory, name_of(part, branch, flavour), f"{upstream}-0ubuntu2", depends=depends)


def bystanders(directory):
    package(directory, "dkms", "3.0", {"usr/sbin/dkms": DKMS})
    package(directory, "miner", "1.0", depends=["libnvidia-compute-535-server"])
    versions = {"libnvidia-egl-wayland1": "1:1.1.13-1", "nvidia-prime": "0.8.17", "nvidia-profiler": "12.0.146-4"}
    versions |= {"firmware-nvidia-graphics": "20250410-2", "infiniband-diags": "50.0-2", "nvlsm": "2025.06.5-1"}
    for name, version in versions.items():
        package(directory, name, version)


def build(directory):
    """Directories of packages: `earlier`, `today`, and one for each of today's branches and transitions."""
    for age, kernels in (("earlier", [OLD_KERNEL]), ("today", [OLD_KERNEL, NEW_KERNEL])):
        bystanders(directory / age)
        for release in kernels:
            kernel(directory / age, release)
    signed_transition(directory / "signed-570-to-580", "570-server", "580-server")
    for branch, (__, earlier) in TABLE["versions"].items():
        driver(directory / "earlier", branch, earlier, [OLD_KERNEL])
    for branch, later in {each for branches in TABLE["releases"].values() for each in branches.items()}:
        target, version = directory / area(branch, later), TABLE["versions"][branch][0]
        transition(target, branch, version, later) if later else driver(
            target, branch, version, [OLD_KERNEL, NEW_KERNEL]
        )


def signed_transition(directory, branch, later):
    """The kernel's own source follows a transition in the same way."""
    for flavour in ("", "-open"):
        name, other = (f"linux-modules-nvidia-{each}{flavour}-generic" for each in (branch, later))
        package(directory, name, NEW_KERNEL.removesuffix("-generic").replace("-", ".") + "+1", depends=[other])


def area(branch, later):
    return f"{branch}-to-{later}" if later else branch


def areas(release):
    return ["today", *(area(*each) for each in TABLE["releases"][release].items())]

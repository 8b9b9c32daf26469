"""Stands in for NVIDIA's repositories: their layout and package names, with libraries that compute nothing.

Each library has the soname and the symbols that a real wheel links, so that wheel imports, and trains on the CPU.
"""

import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from tests.support.apt_repository import build_deb, publish
from tests.support.programs import needs

SYSTEM = "usr/lib/x86_64-linux-gnu"
#: What CUDA's functions answer where there is no GPU.
NO_DEVICE = 38


def library(soname, answers):
    """`answers` maps the names of its functions to what they return."""
    source = "".join(f"long {name}(void) {{ return {value}; }}\n" for name, value in answers.items())
    with tempfile.TemporaryDirectory() as directory:
        command = [
            needs("cc"),
            "-shared",
            "-fPIC",
            "-xc",
            "-",
            f"-Wl,-soname,{soname},--default-symver",
            "-o",
            f"{directory}/so",
        ]
        subprocess.run(command, input=source, text=True, check=True)
        return Path(directory, "so").read_bytes()


def linked_symbols(stack):
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        client = Client(Sources(parse_settings({}, None, local=True), directory).network(["pypi"]), "pypi")
        wanted = re.compile(rf".*-{re.escape(stack.tensorflow)}-cp36-.*linux.*")
        url = next(link.url for link in simple_index.links(client, stack.package) if wanted.fullmatch(link.file))
        with client.open(url, {}) as response:
            (directory / "wheel").write_bytes(response.read())
        with zipfile.ZipFile(directory / "wheel") as wheel:
            wheel.extractall(directory, [name for name in wheel.namelist() if name.endswith(".so")])
        listing = subprocess.check_output(
            [needs("nm"), "--dynamic", "--undefined-only", *directory.rglob("*.so")], text=True
        )
    return set(re.findall(r" U (\w+)", listing))


def files_of(name, version, directory, symbols):
    """libNAME as NVIDIA packs it: the file under its full version, and a link under its soname."""
    major, minor, patch = [*map(int, version.split(".")), 0][:3]
    prefixes = ("cuda", "__cuda") if name == "cudart" else (name,)
    answers = {symbol: NO_DEVICE for symbol in symbols if symbol.startswith(prefixes)}
    telling = {"cudnn": "cudnnGetVersion", "nvinfer": "getInferLibVersion"}
    answers.update({telling[name]: major * 1000 + minor * 100 + patch} if name in telling else {})
    soname = f"lib{name}.so.{major if name in (*telling, 'nccl') else version}"
    real = f"lib{name}.so.{major}.{minor}.{patch}"
    return {f"{directory}/{real}": library(soname, answers), f"{directory}/{soname}": real}


def fill(top, plan, symbols, catalog, key):
    """Every package that `plan` wants from NVIDIA, each in its own repository below `top`."""
    for build in (build for build in plan.builds if build.source == "apt"):
        for package, pin in build.packages.items():
            pattern, repository = pin.split()
            version = "1-1" if pattern == "*" else pattern.replace("*", "1")
            build_deb(top / catalog.repositories[repository].path, package, version, _contents(build, package, symbols))
    for name, repository in catalog.repositories.items():
        if repository.source == "nvidia":
            publish(top / repository.path, key, repository.key, inline=name.startswith("cuda"))


def _contents(build, package, symbols):
    if build.component == "tensorrt":
        with tempfile.TemporaryDirectory() as directory:
            files = files_of("nvinfer", build.version, SYSTEM, symbols)
            inner = build_deb(Path(directory), "libnvinfer4", f"{build.version}-1+cuda9.0", files)
            return {f"var/{package}/{inner.name}": inner.read_bytes()}
    if build.component != "cuda":
        return files_of(build.component, build.version, SYSTEM, symbols)
    toolkit = f"usr/local/cuda-{build.version}"
    if "command-line-tools" in package:
        return files_of("cupti", build.version, f"{toolkit}/extras/CUPTI/lib64", symbols)
    files = files_of(package.split("-")[1], build.version, f"{toolkit}/targets/x86_64-linux/lib", symbols)
    return {**files, f"{toolkit}/lib64": "targets/x86_64-linux/lib"}


def trust(checkout, key):
    """Pin the tests' key in a copy of the catalog."""
    vendors = checkout / "catalog/vendors.yml"
    vendors.write_text(re.sub(r"\b[0-9A-F]{40}\b", f'"{key.fingerprint}"', vendors.read_text()))
    return checkout

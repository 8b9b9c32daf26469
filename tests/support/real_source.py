"""TensorFlow's real source, as an archive that Bazel can build a part of with no network.

Its dependencies' headers come from the official wheel, Bazel's rules from Debian, and protoc from conda-forge.
Every other library that the source names is empty, and every other macro does nothing.
"""

import re
import shutil
import subprocess
import zipfile
from collections import defaultdict

from tests.support.downloads import download
from tests.support.playbooks import CHECKOUT
from tools import conda_programs, debian

FIXTURES = CHECKOUT / "tests/fixtures/real_source"
RULES = {
    "bazel_skylib": "bazel-skylib",
    "rules_cc": "bazel-rules-cc",
    "rules_java": "bazel-rules-java",
    "rules_proto": "bazel-rules-proto",
}
#: These are Bazel's own, or the source's.
PRESENT = re.compile(r"bazel_tools|platforms|org_tensorflow|local_config_(cuda|rocm|tensorrt|git|syslibs|remote_.*)")
LOAD = re.compile(r'load\(\s*"@([\w-]+)//([\w/.-]*):([\w/.-]+)",([^)]*)\)')
LABEL = re.compile(r'"@([\w-]+)(?://([\w/.-]*)(?::([\w/.+-]+))?)?"')
HEADERS = """
package(default_visibility = ["//visibility:public"])
cc_library(
    name = "headers",
    srcs = ["libtensorflow_framework.so.2"],
    textual_hdrs = glob(["include/**"]),
    includes = {includes},
    defines = ["HAVE_SYS_UIO_H"],
)
cc_library(name = "framework", textual_hdrs = glob(["whole/**"]), includes = ["whole"], deps = [":headers"])
"""


def archive(directory):
    """Write the archive, and return its path and the options that Bazel needs for it."""
    subprocess.run(["tar", "-xf", debian.tensorflow_source(directory), "-C", directory], check=True)
    source = directory / "tensorflow-2.14.1"
    stand_ins = source / "stand_ins"
    protoc = conda_programs.program("protoc", "3.21", "libprotobuf")
    _write_empty_repositories(source, stand_ins)
    _write_headers(download("tensorflow-cpu", "2.14.1", directory / "official.whl"), stand_ins / "wheel")
    _write_protobuf(source / "third_party/systemlibs", protoc, stand_ins / "com_google_protobuf")
    for name, package in RULES.items():
        shutil.rmtree(stand_ins / name, ignore_errors=True)
        shutil.copytree(next(debian.unpacked(package, "main").glob("usr/share/bazel/*/*")), stand_ins / name)
    workspace = (FIXTURES / "WORKSPACE.start").read_text()
    for repository in sorted(stand_ins.iterdir()):
        (repository / "WORKSPACE").touch()
        workspace += f'local_repository(name = "{repository.name}", path = "stand_ins/{repository.name}")\n'
    (source / "WORKSPACE").write_text(workspace)
    _append(source / "tensorflow/core/kernels/BUILD", (FIXTURES / "kernels.BUILD").read_text())
    shutil.copy(FIXTURES / "labelled.h", source / "tensorflow/core/kernels")
    shutil.copy(FIXTURES / "pip_package.BUILD", source / "tensorflow/tools/pip_package/BUILD")
    subprocess.run(["tar", "-cf", "source.tar", source.name], cwd=directory, check=True)
    options = [f"--define=PROTOBUF_INCLUDE_PATH={protoc.parents[1]}/include"]
    return directory / "source.tar", [*options, "--experimental_repository_disable_download"]


def _append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as stream:
        stream.write(text)


def _write_empty_repositories(source, stand_ins):
    """Give each macro and each label that the source takes from another repository a definition."""
    macros, targets = defaultdict(set), defaultdict(set)
    for path in (*source.glob("t*/**/BUILD"), *source.glob("t*/**/*.bzl")):
        text = path.read_text()
        for repository, package, file, names in LOAD.findall(text):
            macros[repository, package, file].update(re.findall(r'"(\w+)"', names))
            targets[repository, package].update()
        for repository, package, name in LABEL.findall(LOAD.sub("", text)):
            targets[repository, package].add(name or package.rpartition("/")[2] or repository)
    for (repository, package, file), names in macros.items():
        if not PRESENT.fullmatch(repository):
            text = "".join(f"def {name}(*arguments, **keywords):\n    return []\n" for name in sorted(names))
            _append(stand_ins / repository / package / file, text)
    for (repository, package), names in targets.items():
        if not PRESENT.fullmatch(repository):
            library = 'cc_library(name = "{}", deps = ["@wheel//:headers"], visibility = ["//visibility:public"])\n'
            _append(stand_ins / repository / package / "BUILD", "".join(map(library.format, sorted(names))))


def _write_headers(wheel, repository):
    """The directory `include` has the headers of TensorFlow's dependencies, and `whole` has its own too."""
    with zipfile.ZipFile(wheel) as members:
        wanted = ("tensorflow/include/", "tensorflow/libtensorflow_framework.so.2")
        members.extractall(repository, [name for name in members.namelist() if name.startswith(wanted)])
    for part in list((repository / "tensorflow").iterdir()):
        part.rename(repository / part.name)
    (repository / "whole").mkdir()
    (repository / "include/tensorflow").rename(repository / "whole/tensorflow")
    inside = ["farmhash_archive/src", "nsync/public", "com_googlesource_code_re2", "double_conversion", "highwayhash"]
    inside += ["snappy", "zlib", "ml_dtypes", "gemmlowp"]
    includes = ["include", *(f"include/external/{path}" for path in inside)]
    (repository / "BUILD").write_text(HEADERS.format(includes=includes))


def _write_protobuf(system_libraries, protoc, repository):
    """TensorFlow's own files for a protobuf of the system serve, with the wheel's headers."""
    shutil.rmtree(repository)
    text = (system_libraries / "protobuf.BUILD").read_text()
    text = text.replace('linkopts = ["-lprotobuf"]', 'deps = ["@wheel//:headers"]')
    _append(repository / "BUILD", text.replace("$$(which protoc)", str(protoc)))
    shutil.copy(system_libraries / "protobuf.bzl", repository)

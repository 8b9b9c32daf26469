"""`tfrig lock` beside a company's index, after a merge, and with hashes. The public index has acme-core 99.0."""

import hashlib
import re
import subprocess
from types import SimpleNamespace

import pytest

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.command import Command
from tests.support.git_projects import commit
from tests.support.indexes import Index, wheel_in

long = pytest.mark.long
#: The release that locks in the least time.
TENSORFLOW = "tensorflow==1.4.1\n"


@pytest.fixture
def site(tmp_path, cache_dir, x86_64):
    command = Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "paper")
    with Index(has_the_rest=True) as public, Index() as corp:
        public.publish("acme-core", "99.0")
        corp.publish("acme-core", "1.0")

        def tfrig(*words, lines=None, mirror=public, **keywords):
            if lines is not None:
                (command.directory / "requirements.txt").write_text(TENSORFLOW + lines.replace("CORP", corp.simple))
            return command(*words, "--set", f"mirrors.pypi={mirror.simple}", **keywords)

        def path():
            return next(command.directory.glob("locks/*.lock.txt"))

        def locked():
            return read_lock(path()).packages

        yield SimpleNamespace(
            tfrig=tfrig, public=public, corp=corp, path=path, locked=locked, directory=command.directory
        )


@pytest.mark.long
def test_a_changed_index_line_makes_the_lock_stale_and_a_mirror_does_not(site):
    site.tfrig("lock", lines="acme-core")
    assert site.locked()["acme-core"] == "99.0"
    errors = site.tfrig("lock", "--frozen", lines="--extra-index-url CORP\nacme-core", status=1).stderr
    assert "acme-core 99.0 is locked as a file that is not on your index" in errors
    site.tfrig("lock")
    assert site.locked()["acme-core"] == "1.0" and "127.0.0.1" not in site.path().read_text()
    with Index() as empty:
        asked = len(site.corp.requests)
        site.tfrig("lock", "--frozen", mirror=empty)
        assert (empty.requests, len(site.corp.requests)) == ([], asked)
    assert "acme-core 1.0" in site.tfrig("lock", "--frozen", lines="acme-core", status=1).stderr


@long
def test_another_index_with_the_same_file_leaves_the_lock_as_it_is(site):
    site.tfrig("lock", lines="--extra-index-url CORP\nacme-core")
    with Index() as moved:
        moved.publish("acme-core", "1.0")
        site.tfrig("lock", "--frozen", lines=f"--extra-index-url {moved.simple}\nacme-core")


@long
def test_a_package_that_leaves_the_companys_index_is_not_replaced_by_the_public_one(site):
    site.tfrig("lock", lines="--extra-index-url CORP\nacme-core")
    site.corp.files.clear()
    errors = site.tfrig("lock", lines="--extra-index-url CORP\nacme-core\ntoml", status=1).stderr
    assert "now only the usual index has that name" in errors and site.locked()["acme-core"] == "1.0"


@long
def test_no_index_leaves_the_usual_one_to_tensorflow_alone(site):
    wheel_in(site.directory / "wheels", "acme-core", "2.0")
    site.tfrig("lock", lines="--no-index\n-f wheels\nacme-core")
    assert site.locked()["acme-core"] == "2.0" and "numpy" in site.locked()
    assert "missing: toml" in site.tfrig("lock", lines="--no-index\n-f wheels\ntoml", status=1).stderr


@long
@pytest.mark.parametrize("lines", ["-f wheels\nacme-core", "wheels/acme_core-2.0-py3-none-any.whl"])
def test_a_rebuilt_wheel_is_locked_anew(lines, site):
    wheel_in(site.directory / "wheels", "acme-core", "2.0")
    site.tfrig("lock", lines=lines)
    rebuilt = wheel_in(site.directory / "wheels", "acme-core", "2.0", "FIXED = True")
    assert "stale" in site.tfrig("lock", "--frozen", status=1).stderr
    site.tfrig("lock")
    assert hashlib.sha256(rebuilt.read_bytes()).hexdigest() in site.path().read_text()


@pytest.mark.parametrize("line", ["acme-core==99.0", pytest.param("acme_core-2.0-py3-none-any.whl", marks=long)])
def test_a_sha512_is_enforced_also_on_a_lock_that_is_there(line, site):
    own = wheel_in(site.directory, "acme-core", "2.0").read_bytes()
    digest = hashlib.sha512(own if line.endswith(".whl") else site.public.publish("acme-core", "99.0")).hexdigest()
    site.tfrig("lock", lines=f"{line} --hash=sha512:{digest}")
    assert "none of the hashes" in site.tfrig("lock", lines=f"{line} --hash=sha512:{'0' * 128}", status=1).stderr


@long
@pytest.mark.parametrize(("names", "has_markers"), [(("acme-a", "zacme"), False), (("acme-a", "acme-b"), True)])
def test_a_merged_lock_is_mended_and_keeps_the_pins_of_both_sides(names, has_markers, site):
    def git(*words):
        command = ["git", "-c", "user.name=tests", "-c", "user.email=tests@example.org", *words]
        subprocess.run(command, cwd=site.directory, capture_output=True, check=words[0] != "merge")

    site.tfrig("lock", lines="numpy\nsix\n")
    base = commit(site.directory, {})
    for name in names:
        git("checkout", "-b", name, base)
        site.public.publish(name, "1.0")
        site.tfrig("lock", lines=f"numpy\nsix\n{name}\n")
        commit(site.directory, {})
        site.public.publish(name, "2.0")
    git("merge", names[0])
    assert ("<<<<<<<" in site.path().read_text()) == has_markers
    assert "tfrig lock" in site.tfrig("lock", "--frozen", lines="\n".join(["numpy", "six", *names]), status=1).stderr
    site.tfrig("lock")
    assert [site.locked()[name] for name in names] == ["1.0", "1.0"]


@long
@pytest.mark.parametrize("cut", [r"(?s)- name: six\n.*", r"- name: six\n(  .*\n)+"], ids=["its end", "its middle"])
def test_a_lock_that_was_cut_is_not_mended(cut, site):
    site.tfrig("lock", lines="")
    text = re.sub(cut, "", site.path().read_text())
    site.path().write_text(text)
    assert "is damaged" in site.tfrig("lock", status=1).stderr and site.path().read_text() == text


@long
def test_a_token_in_a_mirrors_path_reaches_no_file(site):
    with Index(has_the_rest=True, prefix="/sekret") as mirror:
        mirror.publish("acme-core", "99.0")
        site.tfrig("lock", lines="acme-core", mirror=mirror)
        for kind in ("pylock", "cyclonedx"):
            site.tfrig("export", kind, mirror=mirror)
    assert [path for path in site.directory.rglob("*") if path.is_file() and b"sekret" in path.read_bytes()] == []
    assert 'path = "wheels/acme_core-99.0-py3-none-any.whl"' in (site.directory / "pylock.toml").read_text()


@long
def test_a_lock_does_not_ask_the_public_index_for_a_private_name(site):
    site.tfrig("lock", lines="--extra-index-url CORP\nacme-core")
    (file,) = [file for file in read_lock(site.path()).files if file.name == "acme-core"]
    assert file.size == len(site.corp.files[file.basename])
    assert not [path for path, _ in site.public.requests if "acme" in path]

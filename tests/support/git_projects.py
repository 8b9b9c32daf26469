"""Python projects in git repositories of the tests' own."""

import subprocess

SETUP = """
from setuptools import setup
setup(name={name!r}, version="1.0", py_modules=[{name!r}], install_requires={needs!r})
"""


def commit(directory, files):
    """Gives the commit."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    git = ["git", "-C", directory, "-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    for arguments in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=change"]):
        subprocess.run([*git, *arguments], capture_output=True, check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def project(name, answer, needs=()):
    return {"setup.py": SETUP.format(name=name, needs=list(needs)), f"{name}.py": f"ANSWER = {answer}\n"}

"""What git knows of a project: which files it does not ignore, and when the code was changed."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

#: A repository's own configuration can name programs for git to run. These options and variables keep it from that.
GIT = ("git", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "protocol.allow=never")
VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "none"}
#: A change to these says nothing of when the code last ran.
CODE = ("*.py", "*.ipynb", ":!setup.py", ":!docs/conf.py", ":!doc/conf.py", ":!*version.py")
MOST_COMMITS = 2000
BOT = re.compile(r"(?i)dependabot|snyk-bot|pyup-bot|renovate")


@dataclass(frozen=True)
class History:
    """When a project's code was written."""

    #: The day of each source file's last change, by its path. A file that no recent commit has changed is missing.
    days: dict[str, str] = field(default_factory=dict)
    #: Whether the clone is shallow and ends before any change of the code, which may then be older than `day`.
    is_cut: bool = False

    @property
    def day(self) -> str:
        """The day of the last commit to the code, or an empty string if git does not tell."""
        return max(self.days.values(), default="")


def unignored_files(directory: Path) -> list[str] | None:
    """Return the paths below a directory that git does not ignore, or None if it is no part of a repository."""
    if _output(directory, "check-ignore", ".") is not None:  # An outer repository ignores all of it.
        return None
    listed = _output(directory, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return None if listed is None else list(dict.fromkeys(filter(None, listed.split("\0"))))


def read_history(directory: Path) -> History:
    """Return when the source files below a directory were last changed. To move a file is no change."""
    options = ["-z", "--format=%x01%as %P", "--name-only", "--relative", "--find-renames=100%", "--diff-filter=AM"]
    log = _output(directory, "log", *options, f"--max-count={MOST_COMMITS}", "--", *CODE) or ""
    commits = [commit.split("\0") for commit in log.split("\x01")[1:]]
    days: dict[str, str] = {}
    for heading, *paths in commits:
        for path in filter(None, paths):
            days.setdefault(path.removeprefix("\n"), heading.split()[0])
    starts_at_a_root = bool(commits) and len(commits[0][0].split()) == 1
    is_cut = starts_at_a_root and _output(directory, "rev-parse", "--is-shallow-repository") == "true\n"
    return History(days, is_cut)


def is_changed_by_a_bot(directory: Path, path: str, word: str) -> bool:
    """Return whether a bot has made the last change to a file's lines with this word. Nobody has run what it pins."""
    author = _output(directory, "log", "--max-count=1", "--format=%an", "-i", f"-G{word}", "--no-textconv", "--", path)
    return bool(BOT.search(author or ""))


def _output(directory: Path, *arguments: str) -> str | None:
    """Return what git prints, or None if it fails or is not installed."""
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        result = subprocess.run(
            [*GIT, *arguments],
            cwd=directory,
            env=environment | VARIABLES,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError:
        return None
    return None if result.returncode else os.fsdecode(result.stdout)

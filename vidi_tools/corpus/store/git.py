"""Ask git about the repository that holds a corpus."""

import shutil
import subprocess
from pathlib import Path

from vidi_tools.errors import UsageError


def git(root: Path, *arguments: str) -> bytes | None:
    """Run a git command in the folder `root`, and return its standard output.

    Return None if the command fails, as it does outside a repository, or if git is not installed.
    """
    if not shutil.which("git"):
        return None
    process = subprocess.run(["git", "-C", root, *arguments], capture_output=True, check=False)
    return process.stdout if process.returncode == 0 else None


def path_in_repository(root: Path) -> str:
    """Return the path from the top of the repository to the corpus, with a final slash.

    It is "" if the corpus is at the top, or in no repository.
    """
    output = git(root, "rev-parse", "--show-prefix") or b""
    return output.decode().rstrip("\n")


def commit_of(root: Path, revision: str) -> str:
    """Return the hash of the commit that a revision, such as `main` or `HEAD~2`, names."""
    if git(root, "rev-parse", "--git-dir") is None:
        raise UsageError(f"{root} is in no git repository, or git is not installed.")
    commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not commit:
        raise UsageError(f"git knows no revision {revision!r}. In a shallow clone, fetch it first.")
    return commit.decode().strip()


def annotations_at(root: Path, commit: str) -> dict[str, bytes]:
    """Return the content that each file under annotations/ has in a commit, by file name."""
    listing = git(root, "ls-tree", "-r", "-z", "--name-only", commit, "--", "annotations") or b""
    names = [name for name in listing.decode(errors="replace").split("\0") if name]
    return {name: git(root, "cat-file", "blob", f"{commit}:./{name}") or b"" for name in names}

"""Ask git about the repository that holds a corpus."""

import os
import shutil
import subprocess
from pathlib import Path

from vidi_tools.errors import UsageError

_LOCAL = ("vidi.db", "vidi.local.toml", ".vidi")
_USED = {
    "annotations",
    "clips",
    "sequences",
    "runs",
    "vidi.toml",
    ".gitignore",
    ".gitattributes",
    ".github",
    ".pre-commit-config.yaml",
}


def git(root: Path, *arguments: str) -> bytes | None:
    """What a command prints. None if it fails, as outside a repository, or if there is no git."""
    if not shutil.which("git"):
        return None
    done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, check=False)
    return None if done.returncode else done.stdout


def refuse_planted(root: Path) -> None:
    """A clone must not bring what vidi trusts as this machine's own, or links that lead it away."""
    for entry in (git(root, "ls-files", "-sz", "--recurse-submodules") or b"").split(b"\0")[:-1]:
        name = os.fsdecode(entry.partition(b"\t")[2])
        top, is_link = name.partition("/")[0].casefold(), entry.startswith(b"120000")
        if (top.startswith(_LOCAL) or (is_link and top in _USED)) and os.path.lexists(root / name):
            what = "a link" if is_link else "one machine's own state"
            raise UsageError(
                f"{name!r} is in git, and is {what}, which could lead vidi outside this corpus. "
                "Remove it with `git rm`."
            )


def path_in_repository(root: Path) -> str:
    """The corpus folder, from the top of its repository, with a final slash; or ""."""
    return (git(root, "rev-parse", "--show-prefix") or b"").decode().rstrip("\n")


def commit_of(root: Path, revision: str) -> str:
    """The commit that a revision names."""
    if git(root, "rev-parse", "--git-dir") is None:
        raise UsageError(f"{root} is in no git repository, or git is not installed.")
    found = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not found:
        raise UsageError(f"git knows no revision {revision!r}. In a shallow clone, fetch it first.")
    return found.decode().strip()


def annotations_at(root: Path, commit: str) -> dict[str, bytes]:
    """The files under annotations/ in a commit."""
    listed = git(root, "ls-tree", "-r", "-z", "--name-only", commit, "--", "annotations") or b""
    names = filter(None, listed.decode(errors="replace").split("\0"))
    return {name: git(root, "cat-file", "blob", f"{commit}:./{name}") or b"" for name in names}

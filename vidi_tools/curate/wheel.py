"""Pack the running copy of vidi as a wheel, for a corpus's CI to install.

vidi is in no package index, where its name could be a stranger's, so CI must not install by name.
"""

import zipfile
from importlib import metadata
from pathlib import Path

from vidi_tools.corpus.store import layout
from vidi_tools.fileio.atomic import atomic_file

_PACKAGE_FOLDER = Path(__file__).parents[1]


def write_wheel(folder: Path) -> Path:
    """Write a wheel of the running vidi to a folder, in place of any other, and return its path."""
    distribution = metadata.distribution("vidi-tools")
    wheel_path = folder / f"vidi_tools-{distribution.version}-py3-none-any.whl"
    with atomic_file(wheel_path) as staged, zipfile.ZipFile(staged, "w") as archive:
        for name, data in _wheel_members(distribution).items():
            # A bare ZipInfo has a fixed date, so the same vidi gives the same bytes to commit.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    for other_wheel in folder.glob("vidi_tools-*.whl"):
        if other_wheel != wheel_path:
            other_wheel.unlink()
    return wheel_path


def _wheel_members(distribution: metadata.Distribution) -> dict[str, bytes]:
    """Return the content of each file of the wheel, by its name in the archive."""
    members = _read_tree(_PACKAGE_FOLDER, prefix="vidi_tools")
    members |= _read_tree(layout.SHIPPED, prefix="vidi_tools/shipped")
    dist_info = f"vidi_tools-{distribution.version}.dist-info"
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        text = distribution.read_text(name) or ""
        members[f"{dist_info}/{name}"] = text.encode()
    # RECORD lists every file, itself included. The hash and size columns are left empty.
    record_name = f"{dist_info}/RECORD"
    record = "".join(f"{name},,\n" for name in [*members, record_name])
    members[record_name] = record.encode()
    return members


def _read_tree(folder: Path, prefix: str) -> dict[str, bytes]:
    """Return the content of each file under a folder, by its relative path after `prefix`."""
    return {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }

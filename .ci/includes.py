"""Checks that includes point one way: up the table of folders in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
SOURCE_SUFFIXES = (".cpp", ".h")
# Anything may include the public headers, which in turn include only each other.
PUBLIC_FOLDERS = ("include/keener", "include/VX")


def listed_folders() -> list[str]:
    page = (PROJECT / "docs/architecture.md").read_text(encoding="utf-8")
    first_cells = re.findall(r"^\| (`(?:src|python)[^|]*)\|", page, re.MULTILINE)
    folders = [name for cell in first_cells for name in re.findall(r"`(.*?)`", cell)]
    return [*PUBLIC_FOLDERS, *(name for name in folders if name not in PUBLIC_FOLDERS)]


def folder_of(file: Path, folders: list[str]) -> str | None:
    return next((name for name in folders if file.is_relative_to(PROJECT / name)), None)


def included_by(file: Path) -> Iterator[Path]:
    """Only the project's own headers, and none that the build generates."""
    for name in re.findall(r'^#\s*include [<"](.*)[>"]', file.read_text(encoding="utf-8"), re.M):
        places = (root / name for root in (file.parent, PROJECT / "src", PROJECT / "include"))
        if header := next((place for place in places if place.is_file()), None):
            yield header.resolve()


def faults() -> Iterator[str]:
    folders = listed_folders()
    yield from (f"{name}: no such folder" for name in folders if not (PROJECT / name).is_dir())
    files = (file for top in ("include", "python", "src") for file in (PROJECT / top).rglob("*"))
    for file in sorted(file for file in files if file.suffix in SOURCE_SUFFIXES):
        name, own = file.relative_to(PROJECT), folder_of(file, folders)
        if own is None:
            yield f"{name}: its folder is not in docs/architecture.md"
            continue
        for header in included_by(file):
            other = folder_of(header, folders)
            if other is not None and folders.index(other) > folders.index(own):
                yield f"{name}: includes {header.relative_to(PROJECT)}, which comes after {own}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)

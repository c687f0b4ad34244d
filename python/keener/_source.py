"""Where a session's model came from, so that a copy can load it in another process."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from keener import _engine
from keener._errors import FileError

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview

# A model's bytes; or its own name, with each of its files' names and bytes. Pickles hold this.
Parcel: TypeAlias = bytes | tuple[str, dict[str, bytes]]


@dataclass(frozen=True)
class FilesOnDisk:
    """They are read again only for a pickle, so a session does not hold its weights twice."""

    folder: Path
    model: str
    stamps: dict[Path, str]

    def parcel(self) -> Parcel:
        files = {
            str(path.relative_to(self.folder)): _contents(path, stamp)
            for path, stamp in self.stamps.items()
        }
        return self.model, files


def load(source: Source, options: _engine.Options) -> tuple[_engine.Session, Parcel | FilesOnDisk]:
    if isinstance(source, bytes | bytearray | memoryview):
        return _engine.Session.from_bytes(source, options), bytes(source)
    session, stamps = _engine.Session.from_file(os.fspath(source), options)
    files = {path.absolute(): stamp for path, stamp in stamps.items()}
    model = Path(source).absolute()
    if model.is_dir():
        del files[model]  # Of all that the readers note, only the model itself can be a folder.
        return session, FilesOnDisk(model, ".", files)
    return session, FilesOnDisk(model.parent, model.name, files)


def load_parcel(parcel: Parcel, options: _engine.Options) -> _engine.Session:
    if isinstance(parcel, bytes):
        return _engine.Session.from_bytes(parcel, options)
    model, files = parcel
    with tempfile.TemporaryDirectory(prefix="keener-") as folder:
        for name, contents in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
        return _engine.Session.from_file(str(Path(folder, model)), options)[0]


def _contents(path: Path, stamp: str) -> bytes:
    try:
        contents = path.read_bytes()
    except OSError as error:
        raise FileError(f"cannot pickle the session: '{path}': {error.strerror}") from None
    if _engine.stamp_of(path) != stamp:
        raise FileError(f"cannot pickle the session: '{path}' has changed since it was loaded")
    return contents

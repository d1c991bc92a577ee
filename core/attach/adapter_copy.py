"""Copies of a host's adapter. An upgrade may move or delete the files in dopt's package, so installs use a copy."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dopt.core.attach.launch import ADAPTERS
from dopt.core.base.errors import DoptError

Files = dict[Path, bytes]  # by their paths in the copy
_SHARED_IMPORT = re.compile(rb"(from '(?:\.\./)*)\.\./\.\./link/")


def files_of(host: str) -> Files:
    """The host's `adapter` folder. The shared files go inside it, in `link`: a mod cannot import from outside."""
    own = ADAPTERS / host / "adapter"
    sources = {path.relative_to(own): path for path in own.rglob("*") if path.is_file()}
    sources |= {path.relative_to(ADAPTERS): path for path in (ADAPTERS / "link").iterdir() if path.is_file()}
    return {name: _SHARED_IMPORT.sub(_import_inside, path.read_bytes()) for name, path in sources.items()}


def is_current(folder: Path, files: Files) -> bool:
    """Other files do not count: a host may add its own."""
    try:
        return all((folder / name).read_bytes() == data for name, data in files.items())
    except OSError:
        return False


def write(folder: Path, files: Files) -> bool:
    """Replace the folder whole, so that a host that is starting never loads parts of two versions.

    Gives whether it changed.
    """
    if is_current(folder, files):
        return False
    folder = folder.resolve()
    with reported("write", folder), tempfile.TemporaryDirectory(prefix=".dopt-", dir=folder.parent) as staging:
        for name, data in files.items():
            path = Path(staging, "new", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        with suppress(FileNotFoundError):
            folder.rename(Path(staging, "old"))
        try:
            Path(staging, "new").rename(folder)
        except OSError:
            if not is_current(folder, files):  # else another process has just done the same
                raise
    return True


def remove(folder: Path) -> None:
    with reported("remove", folder), suppress(FileNotFoundError):
        shutil.rmtree(folder)


@contextmanager
def reported(verb: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DoptError(f"cannot {verb} {folder}: {error.strerror}") from None


def _import_inside(found: re.Match[bytes]) -> bytes:
    return found[1] + (b"link/" if found[1].endswith(b"/") else b"./link/")

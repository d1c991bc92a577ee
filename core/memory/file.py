"""A file of notes on disk, and where dopt's home keeps the one of each project."""

import hashlib
import os
import re
import stat
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home, private_folder, write_private

MAX_BYTES = 100_000_000


def notes_folder() -> Path:
    return home() / "notes"


def path_digest(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(os.path.normcase(path)), digest_size=6).hexdigest()


def notes_path(project: Path) -> Path:
    """Named after the project for people, and after its whole path so that two of one name stay apart."""
    name = "-".join(re.findall(r"\w+", project.name))[:40] or "project"
    return notes_folder() / f"{name}-{path_digest(project)}.md"


def stamp(path: Path) -> str:
    """Changes whenever the file does; empty if there is none. It begins with the size."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{found.st_size} {found.st_ino} {found.st_mtime_ns} {found.st_ctime_ns}"


class NotesFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return os.path.exists(self.path)  # noqa: PTH110 - Path.exists raises on a folder that may not be read

    def why_unwritable(self) -> str | None:
        """The end of a sentence that begins with the file's path."""
        nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
        is_right_kind = nearest.is_file() if nearest == self.path else nearest.is_dir()
        if not is_right_kind:
            return f"is blocked by {nearest}"
        return None if os.access(nearest, os.W_OK) else "is read-only"

    def check_readable(self) -> None:
        if not self.path.exists():
            return
        found = self.path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise DoptError(f"{self.path} is not a regular file; remove it")
        if found.st_size > MAX_BYTES:
            raise DoptError(f"{self.path} is over {MAX_BYTES // 10**6} MB; delete its older sections")
        with self.path.open("rb") as file:
            if b"\0" in (start := file.read(4)) or start.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise DoptError(f"{self.path} is not UTF-8 text; save it as UTF-8")

    def lines(self) -> list[str]:
        """With their own line ends and stray bytes escaped, so that `replace` gives them back as they were."""
        self.check_readable()
        if not self.path.exists():
            return []
        with self.path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.readlines()

    def append(self, text: str) -> int:
        """One write, so that another process's cannot land inside it. Gives the number of bytes added."""
        private_folder(self.path.parent)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(self.path, flags, 0o600), "rb+") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 2))
            end = file.read()
            data = (text if not end or end.endswith(b"\n") else f"\n{text}").encode()
            return file.write(data.replace(b"\n", b"\r\n") if end == b"\r\n" else data)

    def replace(self, lines: list[str]) -> None:
        """The new text is on the disk when this returns. If the user has made the file a link, it stays one."""
        write_private(self.path.resolve(), "".join(lines).encode(errors="surrogateescape"))
        with self.path.open("rb+") as file:
            os.fsync(file.fileno())

    def delete(self) -> None:
        if self.path.is_symlink():
            self.replace([])
        else:
            self.path.unlink(missing_ok=True)

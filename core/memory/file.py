"""The memory file on disk, and whether it is the user's own or came with the repository."""

import os
import stat
from fnmatch import fnmatch
from pathlib import Path

from dopt.core.base.errors import DoptError
from dopt.core.base.home import write_private

MAX_BYTES = 100_000_000


def stamp(path: Path) -> str:
    """Changes whenever the file does; empty if there is none."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{found.st_size} {found.st_ino} {found.st_mtime_ns} {found.st_ctime_ns}"


class MemoryFile:
    def __init__(self, workspace: Path) -> None:
        self.workspace = Path(os.path.realpath(workspace))
        self.path = self.workspace / ".dopt" / "memory.md"
        self._ignore = self.path.with_name(".gitignore")
        self._tracked: tuple[str, list[str]] = ("", [])

    def linked(self) -> bool:
        return any(map(os.path.islink, (self.path.parent, self.path)))

    def foreign(self) -> str | None:
        """How the file came with the repository, if it did."""
        if self.linked():
            return "is behind a symbolic link"
        return "is tracked by git" if "memory.md" in self._tracked_names() else None

    def unwritable(self) -> str | None:
        if reason := self.foreign():
            return reason
        if not self.workspace.is_dir():
            return "is in a workspace that does not exist"
        if ".gitignore" in self._tracked_names() and not self._ignored():
            return "is not ignored by the repository's own .dopt/.gitignore"
        nearest = next(path for path in (self.path, self.path.parent, self.workspace) if path.exists())
        if nearest.is_dir() == (nearest == self.path):
            return f"is blocked by {nearest}"
        return None if os.access(nearest, os.W_OK) else "is read-only"

    def check(self) -> None:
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
        self.check()
        if not self.path.exists():
            return []
        with self.path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.readlines()

    def append(self, text: str) -> int:
        """One write, so that another process's cannot land inside it. Gives the number of bytes added."""
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        if not self._ignored():
            write_private(self._ignore, b"".join(line + b"\n" for line in [*self._ignore_lines(), b"*"]))
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(self.path, flags, 0o600), "rb+") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 2))
            end = file.read()
            data = (text if not end or end.endswith(b"\n") else f"\n{text}").encode()
            return file.write(data.replace(b"\n", b"\r\n") if end == b"\r\n" else data)

    def replace(self, lines: list[str]) -> None:
        write_private(self.path, "".join(lines).encode(errors="surrogateescape"))

    def _ignore_lines(self) -> list[bytes]:
        own = self._ignore.is_file() and not self._ignore.is_symlink()  # git does not follow a linked one
        return self._ignore.read_bytes().splitlines() if own else []

    def _ignored(self) -> bool:
        """As in git, the last pattern that matches decides."""
        for line in reversed(self._ignore_lines()):
            if fnmatch(b"memory.md", line.rstrip().removeprefix(b"!").removeprefix(b"**/").removeprefix(b"/")):
                return not line.startswith(b"!")
        return False

    def _tracked_names(self) -> list[str]:
        """Git is asked again only when its index has changed."""
        index = self._git_index()
        if not (index and (seen := stamp(index))):
            return []
        if seen != self._tracked[0]:
            self._tracked = seen, self._ask_git(index)
        return self._tracked[1]

    def _git_index(self) -> Path | None:
        for folder in self.path.parents:
            if (git := folder / ".git").is_dir():
                return git / "index"
            if git.is_file():  # a worktree or submodule
                return folder / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip()) / "index"
        return None

    def _ask_git(self, index: Path) -> list[str]:
        import subprocess

        folder, prefix = (self.path.parent, "") if self.path.parent.is_dir() else (self.workspace, ".dopt/")
        # A file monitor is the one program that a repository's own config could make this command start.
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--"]
        command += [f":(icase){prefix}{name}" for name in ("memory.md", ".gitignore")]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            listed = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=5,
            ).stdout
        except (OSError, subprocess.SubprocessError):  # no git here, or it distrusts the folder's owner
            listed = index.read_bytes()
            prefix = ".dopt/"
        return [name for name in ("memory.md", ".gitignore") if f"{prefix}{name}\0".encode() in listed.lower()]

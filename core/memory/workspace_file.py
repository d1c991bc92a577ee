"""A workspace's `.dopt/memory.md`, and whether it is the user's own or came with the repository."""

import os
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from dopt.core.base.home import private_folder, write_private
from dopt.core.base.project import checkout_of, git_folder
from dopt.core.memory.file import NotesFile, stamp

_NAMES = ("memory.md", ".gitignore")


class WorkspaceFile(NotesFile):
    def __init__(self, workspace: Path) -> None:
        self.workspace = Path(os.path.realpath(workspace))
        super().__init__(self.workspace / ".dopt" / "memory.md")
        self._gitignore = self.path.with_name(".gitignore")
        self._index_stamp = ""
        self._tracked: list[str] = []

    def is_linked(self) -> bool:
        return any(map(os.path.islink, (self.path.parent, self.path)))

    def why_untrusted(self) -> str | None:
        """How the file came with the repository, if it did: then anyone may have written it."""
        if self.is_linked():
            return "is behind a symbolic link"
        return "is tracked by git" if "memory.md" in self._tracked_names() else None

    def why_unwritable(self) -> str | None:
        if reason := self.why_untrusted():
            return reason
        if not self.workspace.is_dir():
            return "is in a workspace that does not exist"
        if ".gitignore" in self._tracked_names() and not self.is_ignored():
            return "is not ignored by the repository's own .dopt/.gitignore"
        return super().why_unwritable()

    def is_ignored(self) -> bool:
        """By the `.gitignore` beside it, which dopt writes. As in git, the last pattern that matches decides."""
        for line in reversed(self._gitignore_lines()):
            if fnmatch(b"memory.md", line.rstrip().removeprefix(b"!").removeprefix(b"**/").removeprefix(b"/")):
                return not line.startswith(b"!")
        return False

    def append(self, text: str) -> int:
        private_folder(self.path.parent)
        if not self.is_ignored():
            write_private(self._gitignore, b"".join(line + b"\n" for line in [*self._gitignore_lines(), b"*"]))
        return super().append(text)

    def delete(self) -> None:
        """Also dopt's `.gitignore` and the folder, unless the user keeps other files there."""
        super().delete()
        with suppress(OSError):
            is_alone = list(self.path.parent.iterdir()) == [self._gitignore]
            if is_alone and self._gitignore_lines() == [b"*"] and not self._tracked_names():
                self._gitignore.unlink()
            self.path.parent.rmdir()

    def _gitignore_lines(self) -> list[bytes]:
        is_read_by_git = self._gitignore.is_file() and not self._gitignore.is_symlink()
        return self._gitignore.read_bytes().splitlines() if is_read_by_git else []

    def _tracked_names(self) -> list[str]:
        """Git is asked again only when its index has changed."""
        checkout = checkout_of(self.path.parent)
        index = checkout and git_folder(checkout) / "index"
        if not (index and (now := stamp(index))):
            return []
        if now != self._index_stamp:
            self._tracked, self._index_stamp = self._ask_git(index), now
        return self._tracked

    def _ask_git(self, index: Path) -> list[str]:
        import subprocess

        folder, prefix = (self.path.parent, "") if self.path.parent.is_dir() else (self.workspace, ".dopt/")
        # A file monitor is the one program that a repository's own config could make this command start.
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--"]
        command += [f":(icase){prefix}{name}" for name in _NAMES]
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
            listed, prefix = index.read_bytes(), ".dopt/"
            if listed.startswith(b"DIRC\0\0\0\4"):  # this version of the index abbreviates paths, so assume the worst
                return list(_NAMES)
        return [name for name in _NAMES if f"{prefix}{name}\0".encode() in listed.lower()]

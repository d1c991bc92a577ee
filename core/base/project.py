"""Which project a folder belongs to: its git repository, across worktrees. Git itself is not run."""

import os
from pathlib import Path


def project_of(folder: str | Path) -> Path:
    """The root of the repository's main checkout, or a bare repository's folder. Outside git, the folder itself.

    A repository at the user's home holds their dotfiles, and does not make one project of all that lies under it.
    """
    start = Path(os.path.realpath(folder))
    root = checkout_of(start)
    if root is None or root == Path(os.path.realpath(Path.home())):
        return start
    return _main_checkout(root) or root


def checkout_of(folder: Path) -> Path | None:
    """The nearest folder, from this one upwards, that has a `.git`."""
    # Path.exists would raise on a folder that may not be read.
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)  # noqa: PTH110


def branch_of(folder: str | Path) -> str:
    """The branch that is checked out, or the start of a detached commit's hash. Empty outside git."""
    if (root := checkout_of(Path(folder))) is None or root == Path.home():
        return ""
    try:
        head = (git_folder(root) / "HEAD").read_text(encoding="utf-8", errors="replace").strip()
    except (OSError, ValueError):
        return ""
    if not head.startswith("ref: "):
        return head[:7]
    branch = head.removeprefix("ref: ").removeprefix("refs/heads/")
    return "" if branch == ".invalid" else branch  # a repository in the reftable format keeps its branch elsewhere


def git_folder(checkout: Path) -> Path:
    """Where git keeps a checkout's index. In a worktree or submodule, `.git` is a file that names it."""
    git = checkout / ".git"
    return _named_in(git) if git.is_file() else git


def _main_checkout(checkout: Path) -> Path | None:
    """None if this is no linked worktree. The repository must name it too, or any folder could claim to be one."""
    try:
        own = git_folder(checkout)
        if _named_in(own / "gitdir") != checkout / ".git":
            return None
        shared = _named_in(own / "commondir")
    except (OSError, ValueError):
        return None
    return shared.parent if shared.name in (".git", ".bare") else shared


def _named_in(file: Path) -> Path:
    named = os.fsdecode(file.read_bytes().removeprefix(b"gitdir:").strip())
    return Path(os.path.realpath(file.parent / named))

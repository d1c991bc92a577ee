"""Where dopt keeps its data and config, readable by the user alone."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("DOPT_HOME") or "~/.dopt").expanduser().absolute()


def private_folder(path: Path) -> Path:
    """Make a folder, and any missing parents, with mode 0700."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_private(path: Path, data: bytes) -> None:
    """Replace a file in one step with one of mode 0600, so that no reader sees half of it."""
    draft = private_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    try:
        draft.touch(mode=0o600)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

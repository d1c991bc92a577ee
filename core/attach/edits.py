"""Changes a host's config file so that the change can be undone exactly."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NotRequired, TypedDict

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home, write_private

Change = Callable[[str], str]
_BOM = "\ufeff"


class _Receipt(TypedDict):
    """How to undo an edit. It holds only the part that was replaced, because config files hold credentials."""

    digest: str  # of the file as it was left
    start: int
    end: int
    replaced: str
    path: NotRequired[str]  # version 0.1 did not record it
    made: list[str]  # the file and its folders, as far as they were not there


def read(path: Path) -> str:
    """The file's text with its own line ends and no BOM; empty if there is no file."""
    return _read(path).removeprefix(_BOM)


def apply(path: Path, add: Change, remove: Change) -> bool:
    """Put dopt into a file, in place of an earlier install. Gives whether the file changed.

    `add` and `remove` take and give text as `read` does. `remove` leaves text without dopt as it is.
    """
    found = _read(path)
    before, made = _without(path, found, remove)
    after = _changed(before, add)
    if after == found:
        return False
    made = made or [str(each) for each in (path, *path.parents) if not os.path.lexists(each)]
    start = _shared(before, after)
    tail = _shared(before[start:][::-1], after[start:][::-1])
    replaced = before[start : len(before) - tail]
    receipt = _Receipt(digest=_digest(after), start=start, end=len(after) - tail, replaced=replaced, made=made)
    receipt["path"] = str(path)
    with _reported(path):
        write_private(_receipt_path(path), json.dumps(receipt).encode())
        _write(path, after)
    return True


def undo(path: Path, remove: Change) -> bool:
    """Take dopt out: byte for byte if the file is as `apply` left it, else by `remove`. Gives whether it changed."""
    found = _read(path)
    before, made = _without(path, found, remove)
    with _reported(path):
        if before != found and not before and (made or not has_receipt(path)):
            path.unlink()
            with suppress(OSError):  # a folder that has come into use stays
                for folder in made[1:]:
                    Path(folder).rmdir()
        elif before != found:
            _write(path, before)
        _receipt_path(path).unlink(missing_ok=True)
    return before != found


def has_receipt(path: Path) -> bool:
    """Whether `apply` has changed the file, with the present home."""
    return _receipt_path(path).exists()


def edited_texts() -> Iterator[str]:
    """The text of each file that `apply` has changed with the present home."""
    for receipt in (home() / "installs").glob("*.json"):
        with suppress(OSError, ValueError, LookupError, DoptError):
            yield read(Path(json.loads(receipt.read_bytes())["path"]))


def _without(path: Path, text: str, remove: Change) -> tuple[str, list[str]]:
    """The text without dopt, and what the install created."""
    try:
        receipt: _Receipt = json.loads(_receipt_path(path).read_bytes())
    except (OSError, ValueError):
        return _changed(text, remove), []
    if receipt["digest"] != _digest(text):
        before = _changed(text, remove)
        return before, [] if before else receipt["made"]
    return text[: receipt["start"]] + receipt["replaced"] + text[receipt["end"] :], receipt["made"]


def _shared(one: str, other: str) -> int:
    """The length of the start that they have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _changed(text: str, change: Change) -> str:
    return _BOM + change(text[1:]) if text.startswith(_BOM) else change(text)


def _read(path: Path) -> str:
    with _reported(path):
        return path.read_bytes().decode() if path.exists() else ""


def _write(path: Path, text: str) -> None:
    """In one step, since a running host may be watching; through a link, as dotfiles often are."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_bytes(text.encode())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise DoptError(f"{path} is not UTF-8 text, so it was left as it is") from None
    except OSError as error:
        raise DoptError(f"cannot use {error.filename or path}: {error.strerror}") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _receipt_path(path: Path) -> Path:
    return home() / "installs" / f"{_digest(str(path))[:16]}.json"

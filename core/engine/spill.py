"""A result that the host saved to a file, showing only how it starts. dopt can show how it ended instead."""

from dataclasses import dataclass
from pathlib import Path

from dopt.core.calls.describe import Call
from dopt.core.calls.outputs import unwrap


@dataclass(frozen=True)
class Spill:
    whole: str
    preview: str  # what the host would send
    before: str  # its notice, which names the file
    after: str


def spill_of(host: str, call: Call, preview: str, path: str, most_bytes: int) -> Spill | None:
    """None: the preview is all that dopt has, or the agent asked to read this text and should read the file."""
    output = unwrap(host, call, preview, False)
    before, named, rest = output.head.partition(path)
    try:
        if call.reading or not named or Path(path).stat().st_size > most_bytes:
            return None
        whole = Path(path).read_bytes().decode(errors="replace")
    except (OSError, ValueError):
        return None
    return Spill(whole, preview, before + named + rest.partition("\n")[0] + "\n", output.tail.removeprefix("\n..."))

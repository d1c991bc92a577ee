"""The plan's limits, which ChatGPT's backend reports in the headers of each answer."""

import time
from collections.abc import Mapping
from contextlib import suppress

from dopt.core.engine.events import LimitWindow


def limits_in(headers: Mapping[str, str]) -> list[LimitWindow]:
    """A plan that lacks one of the two limits reports it with no length."""
    found = []
    for prefix in ("x-codex-primary-", "x-codex-secondary-"):
        with suppress(KeyError, ValueError):  # a header that is missing or makes no sense is no reading
            resets_at = float(headers.get(f"{prefix}reset-at") or 0)
            if not resets_at and (seconds := headers.get(f"{prefix}reset-after-seconds")):
                resets_at = time.time() + float(seconds)
            window_s, used = 60 * float(headers[f"{prefix}window-minutes"]), float(headers[f"{prefix}used-percent"])
            found.append(LimitWindow(window_s=window_s, used_percent=used, resets_at=resets_at))
    return found

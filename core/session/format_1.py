"""Reads a session's state as store format 1 saved it: one flat record, where there is now a part for each owner."""

from typing import Any

# For each part, its fields with the names that they had.
_PARTS = {
    "setup": {name: name for name in ("can", "price_multiples", "compacts_at_tokens", "replayed")},
    "progress": {name: name for name in ("step", "turn", "first_turn")},
    "protocol": {
        "level": "level",
        "messages_since": "since_protocol",
        "due": "protocol_due",
        "copies": "protocol_copies",
    },
    "tools": {"offered": "tools", "hidden": "hidden_tools", "custom": "saved_tools"},
    "memory": {"recalled": "recalled"},
    "history": {"has_markers": "has_markers", "result_tokens": "results_guess", "argument_tokens": "arguments_guess"},
    "ageing": {"rent": "rent", "last_step": "aged_step"},
    "costs": {name: name for name in ("spent", "saved", "next_usd", "next_cold_usd")},
}
_RENAMED_IN_METER = {
    "guess": "estimated_tokens",
    "tokens_tokens": "real_by_real",
    "tokens_guess": "real_by_estimate",
    "guess_guess": "estimate_by_estimate",
    "tokens_chars": "real_by_chars",
    "chars_chars": "chars_by_chars",
}


def upgraded(saved: Any) -> Any:
    """A record of a later format comes back as it is."""
    if "step" not in saved:
        return saved
    parts = {part: {new: saved[old] for new, old in names.items()} for part, names in _PARTS.items()}
    meter = _renamed(saved["meter"]) | {"reasoning_tokens": saved["reasoning_tokens"], "aged": saved["aged_now"]}
    return parts | {"meter": meter}


def _renamed(record: dict[str, Any]) -> dict[str, Any]:
    return {
        _RENAMED_IN_METER.get(name, name): _renamed(value) if isinstance(value, dict) else value
        for name, value in record.items()
    }

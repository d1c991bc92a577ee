"""Usage as a provider's prefix cache would report it, at four characters a token."""

import hashlib
import json

IMAGE_TOKENS = 800


def blocks(body):
    """A request's (head, history) as JSON texts in the order of the cache, without what moves between requests."""
    system = body.get("system") or body.get("instructions") or []
    tools = [tool for tool in body.get("tools", []) if not tool.get("defer_loading")]  # those are in no prefix
    head = [*tools, *_listed(system)]
    items = body.get("messages") or body.get("input") or []
    history = []
    for item in _listed(items):
        rest = {key: value for key, value in item.items() if key != "content"}
        history += [{**rest, "block": block} for block in _listed(item.get("content") or [])] or [rest]
    return [_text(each) for each in head if "x-anthropic-billing-header" not in str(each.get("text"))], [
        _text(each) for each in history
    ]


def _listed(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(block):
    return json.dumps(_steady(block), ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def _steady(value):
    if isinstance(value, list):
        return [_steady(each) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "base64":  # an image costs by its pixels
        return hashlib.sha256(value["data"].encode()).hexdigest().ljust(IMAGE_TOKENS * 4)
    return {key: _steady(each) for key, each in value.items() if key != "cache_control"}


class PrefixCache:
    def __init__(self):
        self.known = set()

    def use(self, body):
        """(all tokens, read, written). A request with cache marks is kept at the end of its head and of its history,
        and pays for writes; any other is kept after every block, for free."""
        head, history = blocks(body)
        marked = '"cache_control"' in json.dumps(body)
        digest, chars, read = hashlib.sha256(), 0, 0
        for count, text in enumerate(head + history, 1):
            digest.update(text.encode(errors="replace"))
            chars += len(text)
            if digest.digest() in self.known:
                read = chars
            elif not marked or count in (len(head), len(head) + len(history)):
                self.known.add(digest.digest())
        return chars // 4, read // 4, chars // 4 - read // 4 if marked else 0

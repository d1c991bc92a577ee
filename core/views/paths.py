"""Paths as a person who is in the workspace would write them."""

import re


def relative(text: str, workspace: str) -> str:
    """A command or a list of paths, without the workspace's own path wherever a path begins with it."""
    folder = workspace.rstrip("/\\")
    if text.startswith("…") and (last := re.search(r"[/\\][^/\\]+$", folder)):  # a long summary has lost its start
        end = text.find(last[0]) + len(last[0])
        if last[0] in text and folder.endswith(text[1:end]):
            text = folder + text[end:]
    if not folder or folder not in text:
        return text
    start = rf"(?<![\w./\\~-]){re.escape(folder)}"
    return re.sub(rf"{start}(?=$|[\s\"';,)/\\])", ".", re.sub(rf"{start}[/\\](?=[^\s\"';,)])", "", text))

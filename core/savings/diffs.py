"""Finds diffs inside a log, so that no stage touches their blanks."""

from dopt.core.savings.rows import Row

_OPENINGS = ("diff --git ", "@@ -")
_INSIDE = (
    " ",
    "+",
    "-",
    "@@",
    "\\",
    "index ",
    "new file",
    "deleted file",
    "old mode",
    "new mode",
    "similarity",
    "rename ",
)


def protect(rows: list[Row]) -> list[Row]:
    if not any(row.text.startswith(_OPENINGS) for row in rows):
        return rows
    marked, inside = [], False
    for row in rows:
        inside = row.text.startswith(_OPENINGS) or (inside and row.text.startswith(_INSIDE))
        marked.append(Row(row.text, row.first, row.last, exact=True) if inside else row)
    return marked

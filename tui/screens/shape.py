"""The classes by which the stylesheet lays out a screen of any size."""

from textual.dom import DOMNode
from textual.geometry import Size

WIDE_COLUMNS = 120
TALL_ROWS, TALL_NARROW_ROWS = 38, 48  # side by side, the controls take fewer rows
MEDIUM_ROWS = 30


def shape(screen: DOMNode, size: Size) -> None:
    wide = size.width >= WIDE_COLUMNS
    tall = size.height >= (TALL_ROWS if wide else TALL_NARROW_ROWS)
    medium = not (wide or tall) and size.height >= MEDIUM_ROWS
    screen.update_classes({"-wide": wide, "-narrow": not wide, "-tall": tall, "-short": not tall, "-medium": medium})

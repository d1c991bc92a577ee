"""A screen as SVG. Blocks and rules are drawn as shapes, so it looks the same whatever fonts the reader has."""

import unicodedata
from collections import defaultdict
from html import escape
from itertools import groupby

from rich.cells import cell_len

W, H = 9, 19  # of a cell
_SHADES = {"░": 0.3, "▒": 0.55, "▓": 0.8}
_ARMS = {"LEFT": "l", "RIGHT": "r", "UP": "u", "DOWN": "d", "HORIZONTAL": "lr", "VERTICAL": "ud"}


def picture(app):
    theme, back = app.ansi_theme, app.look.palette.colours["background"]
    back = back if back.startswith("#") else theme.background_color.hex
    under, fills, strokes, texts = defaultdict(list), defaultdict(list), defaultdict(list), []
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        x, y = 0, row * H
        for text, style, _ in strip.simplify():
            fore = style.color.get_truecolor(theme).hex if style and style.color else theme.foreground_color.hex
            behind = style.bgcolor.get_truecolor(theme, foreground=False).hex if style and style.bgcolor else back
            fore, behind = (behind, fore) if style and style.reverse else (fore, behind)
            if behind != back:
                under[behind].append(_box(x, y, cell_len(text) * W, H))
            for shape, run in groupby(text, key=lambda char: char if "─" <= char <= "▓" else ""):
                chars = "".join(run)
                width = cell_len(chars) * W
                if "▀" <= shape <= "▓":
                    fills[fore, _SHADES.get(shape, 1)].append(_block(shape, x, y, width))
                elif shape:
                    name = unicodedata.name(shape)
                    strokes[fore, 3 if "HEAVY" in name else 1.2, "1 8" if "DASH" in name else "none"].append(
                        _rule(name, x, y, width)
                    )
                elif chars.strip():
                    texts.append(_text(chars, x, y, fore, style))
                x += width
    width, height = app.size.width * W + 20, app.size.height * H + 20
    size = f'width="{width}" height="{height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {size}>',
            f'<rect {size} rx="10" fill="{back}"/><g transform="translate(10 10)">',
            '<g shape-rendering="crispEdges">',
            *(f'<path fill="{colour}" d="{"".join(d)}"/>' for colour, d in under.items()),
            *(f'<path fill="{colour}" opacity="{share}" d="{"".join(d)}"/>' for (colour, share), d in fills.items()),
            '</g><g fill="none" stroke-linecap="square">',
            *(
                f'<path stroke="{colour}" stroke-width="{weight}" stroke-dasharray="{dashes}" d="{"".join(d)}"/>'
                for (colour, weight, dashes), d in strokes.items()
            ),
            '</g><g font-family="DejaVu Sans Mono,Menlo,Consolas,Noto Sans Mono CJK SC,monospace" font-size="15">',
            *texts,
            "</g></g></svg>\n",
        ]
    )


def _box(x, y, width, height):
    return f"M{x} {y:g}h{width:g}v{height:g}h{-width:g}z"


def _block(char, x, y, width):
    if "▁" <= char <= "▇":
        height = H * (ord(char) - ord("▀")) / 8
        return _box(x, y + H - height, width, height)
    return _box(x, y, width * (ord("▐") - ord(char)) / 8 if "▉" <= char <= "▏" else width, H)


def _rule(name, x, y, width):
    arms, middle = "".join(_ARMS.get(word, "") for word in name.split()), y + H / 2
    if arms == "lr":
        return f"M{x} {middle}h{width}"
    path = ""
    for left in range(x, x + width, W):
        centre = f"{left + W / 2} {middle}"
        ends = {"l": f"{left} {middle}", "r": f"{left + W} {middle}", "u": f"{left + W / 2} {y}"}
        ends["d"] = f"{left + W / 2} {y + H}"
        if "ARC" in name:
            path += f"M{ends[arms[0]]}Q{centre} {ends[arms[1]]}"
        else:
            path += "".join(f"M{centre}L{ends[arm]}" for arm in arms)
    return path


def _text(chars, x, y, colour, style):
    marks = (' font-weight="bold"' if style and style.bold else "") + (' opacity=".6"' if style and style.dim else "")
    marks += ' text-decoration="underline"' if style and style.underline else ""
    words = ""
    for plain, run in groupby(chars, key=lambda char: "!" <= char <= "~"):
        for word in ["".join(run)] if plain else run:
            size = cell_len(word) * W
            if word != " ":
                length = f' textLength="{size}"' if len(word) > 3 else ""
                words += f'<text x="{x}" y="{y + 15}"{length}>{escape(word)}</text>'
            x += size
    return f'<g fill="{colour}"{marks}>{words}</g>'

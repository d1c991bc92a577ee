"""Turns a theme into Textual's variables, and a line's styles into the terminal's."""

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from dopt.themes import Palette
from dopt.tui.lines import Line

GHOST_SHARE = 0.3  # of the colour of a saving, in the plot's area for what dopt removed


class Ink:
    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self.native = not palette.colours["background"].startswith("#")  # the shades are the terminal's, and unknown
        self._colours = dict(palette.colours)
        background, success = self._colours["background"], self._colours["success"]
        self.blends = background[0] == success[0] == "#"
        ghost = Color.parse(background).blend(Color.parse(success), GHOST_SHARE).hex if self.blends else success
        self._colours["ghost"] = ghost
        self._styles: dict[str, Style] = {}

    def strip(self, line: Line, width: int) -> Strip:
        return Strip([Segment(text, self._styles.get(words) or self._style(words)) for text, words in line], width)

    def theme(self, name: str) -> Theme:
        css = {role: value if value[0] == "#" else f"ansi_{value}" for role, value in self.palette.colours.items()}
        variables = {
            "rule": css.pop("border"),
            "muted": css.pop("muted"),
            "input-selection-background": css.pop("selection"),
            "ansi-background": "ansi_default",
            "ansi-foreground": "ansi_default",
        }
        return Theme(name, **css, dark=self.palette.dark, ansi=self.native, variables=variables)  # type: ignore[arg-type]

    def _style(self, words: str) -> Style:
        colours, named = self._colours, words.split()
        fore = next((word for word in reversed(named) if word in colours), "foreground")
        back = next((word[3:] for word in reversed(named) if word.startswith("on-")), "background")
        bare = back == "selection" and colours[back] == "default"
        style = self._styles[words] = Style(
            color=colours["foreground" if bare else fore],
            bgcolor=colours[back],
            bold="bold" in named or None,
            underline="underline" in named or None,
            reverse="reverse" in named or bare or None,
            dim=(fore == "muted" and colours[fore] == "default" and not bare) or None,
        )
        return style

"""Turns one of our palettes into a Textual theme. Widgets use its variables, never a colour."""

from textual.color import Color
from textual.theme import Theme

from dopt.themes import Palette

GHOST_SHARE = 0.3  # of the colour of a saving, in the plot's area for what dopt removed


def blends(palette: Palette) -> bool:
    """Whether a faint colour can be mixed. The terminal's own colours are unknown."""
    return palette.colours["background"][0] == palette.colours["success"][0] == "#"


def textual_theme(name: str, palette: Palette) -> Theme:
    css = {role: value if value[0] == "#" else f"ansi_{value}" for role, value in palette.colours.items()}
    rule, muted, selection = css.pop("border"), css.pop("muted"), css.pop("selection")
    ghost = css["success"]
    if blends(palette):
        ghost = Color.parse(css["background"]).blend(Color.parse(ghost), GHOST_SHARE).hex
    variables = {
        "rule": rule,
        "muted": muted,
        "ghost": ghost,
        "border": css["primary"],
        "border-blurred": rule,
        "ansi-background": "ansi_default",
        "ansi-foreground": "ansi_default",
        "scrollbar": rule,
        "scrollbar-hover": muted,
        "scrollbar-active": css["primary"],
        "footer-background": css["surface"],
        "footer-key-foreground": css["accent"],
        "footer-description-foreground": muted,
        "input-selection-background": selection,
        "input-selection-foreground": css["foreground"],
        # With no colour for a selection, swapping the terminal's own two is all that is sure to be readable.
        "selection-style": "reverse" if selects_by_reversing(palette) else "none",
        "block-cursor-text-style": "bold reverse" if selects_by_reversing(palette) else "bold",
        "block-cursor-blurred-text-style": "reverse" if selects_by_reversing(palette) else "none",
    }
    for cursor in ("block-cursor", "block-cursor-blurred"):
        variables |= {f"{cursor}-background": selection, f"{cursor}-foreground": css["foreground"]}
    variables |= {f"scrollbar-background{when}": css["background"] for when in ("", "-hover", "-active")}
    is_native = palette.colours["background"][0] != "#"
    return Theme(name, **css, panel=css["surface"], dark=palette.dark, ansi=is_native, variables=variables)  # type: ignore[arg-type]


def selects_by_reversing(palette: Palette) -> bool:
    return palette.colours["selection"] == "default"

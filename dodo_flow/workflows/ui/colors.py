"""Colour arithmetic. coloraide is slow to import, so only what judges or draws a design imports this."""

import math

from coloraide import Color


def parse(written: str) -> Color | None:
    try:
        color = Color(written)
    except ValueError:
        return None
    return color if all(abs(value) < 1e6 for value in color.coords(nans=False)) else None


def as_oklch(color: Color) -> str:
    return color.convert("oklch").to_string(precision=4)


def on_screen(color: Color) -> Color:
    """The colour as an sRGB display shows it. Browsers clip what is out of gamut, and WCAG's formula is for sRGB."""
    return color.convert("srgb").clip()


def contrast(color: Color, ground: Color) -> float:
    """WCAG's ratio, rounded down: 4.499 does not meet 4.5."""
    seen = Color.layer([on_screen(color), on_screen(ground)], space="srgb")
    return math.floor(seen.contrast(on_screen(ground), method="wcag21") * 100 + 1e-9) / 100


def lightness_for(color: Color, ground: Color, minimum: float) -> float | None:
    """The nearest lightness at which the colour, with its chroma and hue, reaches `minimum`."""
    trial = color.convert("oklch")
    own = trial["lightness"]
    nearest_first = sorted((step / 100 for step in range(101)), key=lambda each: abs(each - own))
    return next((each for each in nearest_first if contrast(trial.set("lightness", each), ground) >= minimum), None)

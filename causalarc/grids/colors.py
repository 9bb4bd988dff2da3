"""ARC's ten colours."""

GREY = 5
COLORS = tuple(range(10))
INKS = COLORS[1:]

NAMES = ("black", "blue", "red", "green", "yellow", "grey", "magenta", "orange", "light blue", "maroon")
HEX = (
    "#000000", "#0074D9", "#FF4136", "#2ECC40", "#FFDC00",
    "#AAAAAA", "#F012BE", "#FF851B", "#7FDBFF", "#870C25",
)  # fmt: skip
# The published CausalARC data has values up to 14. Any other is white.
PALETTE = (*HEX, "#008080", "#5B2A9D", "#FFC0CB", "#8B5A2B", "#808000", "#FFFFFF")


def color_words(color: int) -> str:
    """Both the name and the digit, so that it serves a prompt with pictures and one with text."""
    return f"{NAMES[color]} ({color})"


def hex_of(value: int) -> str:
    return PALETTE[shade_of(value)]


def shade_of(value: int) -> int:
    """Any cell's place in the palette."""
    return value if 0 <= value < len(PALETTE) else len(PALETTE) - 1

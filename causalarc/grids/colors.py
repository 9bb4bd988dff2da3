"""ARC's ten colours."""

GREY = 5
COLORS = tuple(range(10))
INKS = COLORS[1:]

NAMES = ("black", "blue", "red", "green", "yellow", "grey", "magenta", "orange", "light blue", "maroon")
HEX = (
    "#000000", "#0074D9", "#FF4136", "#2ECC40", "#FFDC00",
    "#AAAAAA", "#F012BE", "#FF851B", "#7FDBFF", "#870C25",
)  # fmt: skip


def color_words(color: int) -> str:
    """Both the name and the digit, so that it serves a prompt with pictures and one with text."""
    return f"{NAMES[color]} ({color})"

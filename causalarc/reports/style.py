"""The colours that every medium shares."""

from typing import Any

INK, FAINT, RULE = "#1c2330", "#5d6675", "#d9dde4"
RUNG_COLORS = {"L1": "#2a6fb0", "L2": "#b86a00", "L3": "#8a3fa8"}
RUNG_NAMES = {"L1": "observation", "L2": "intervention", "L3": "counterfactual"}
INTERVENED = "#c62828"
GRID_LINE = "#4a4a4a"
# Okabe and Ito's colours, and a marker for each, so that the lines stay apart in grey and for colour-blind readers.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_MARKERS = "os^DvPX*"


def line_style(order: int) -> dict[str, Any]:
    return {"color": _COLORS[order % len(_COLORS)], "marker": _MARKERS[order % len(_MARKERS)]}

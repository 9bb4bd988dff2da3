"""The colours that every medium shares."""

INK, FAINT, RULE = "#1c2330", "#5d6675", "#d9dde4"
RUNG_COLORS = {"L1": "#2a6fb0", "L2": "#b86a00", "L3": "#8a3fa8"}
RUNG_NAMES = {"L1": "observation", "L2": "intervention", "L3": "counterfactual"}
INTERVENED = "#c62828"
GRID_LINE = "#4a4a4a"

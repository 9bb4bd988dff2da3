"""Draws a causal graph from left to right, with cut edges dashed."""

from collections.abc import Hashable
from itertools import pairwise
from statistics import fmean

import networkx as nx
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from causalarc.reports.canvas import Canvas, text_width
from causalarc.reports.style import FAINT, INK, INTERVENED

_FONT, _ROW, _GAP = 8.5, 24, 30
_FILLS = {"rule": "#fdf0c8", "constant": "#eceef1", "exogenous": "#dcecfa", "mechanism": "#ffffff"}
LEGEND = "yellow: rule · blue: noise · grey: constant · white: mechanism · red: intervened on · dashed: cut"


def draw_graph(canvas: Canvas, graph: "nx.DiGraph[str]", x: float, y: float) -> tuple[float, float]:
    """Draw with the top left corner at (x, y), and return the bottom right."""
    cut = graph.graph["cut"]
    layers, routes = _layout(graph, cut)
    tallest = max(map(len, layers))
    ends: dict[Hashable, tuple[float, float, float]] = {}
    for layer in layers:
        width = max(_width(stop) for stop in layer)
        for rank, stop in enumerate(layer):
            half = _width(stop) / 2 if isinstance(stop, str) else width / 2
            height = y + _ROW * (rank + 0.5 + (tallest - len(layer)) / 2)
            ends[stop] = (x + width / 2 - half, x + width / 2 + half, height)
        x += width + _GAP
    for edge, stops in routes.items():
        color, dashes = (INTERVENED, (0, (3, 2))) if edge in cut else (FAINT, "solid")
        arrow = FancyArrowPatch(
            path=_curve([ends[stop] for stop in stops]),
            arrowstyle="-|>",
            mutation_scale=8,
            lw=0.8,
            color=color,
            ls=dashes,
        )
        canvas.axes.add_artist(arrow)
    for name, node in graph.nodes(data=True):
        left, right, height = ends[name]
        outline = {"ec": INTERVENED, "lw": 1.6} if node["intervened"] else {"ec": INK, "lw": 0.6}
        box = {"boxstyle": "round,pad=0.4", "fc": _FILLS[node["role"]], **outline}
        canvas.text((left + right) / 2, height, name, _FONT, ha="center", va="center", bbox=box)
    corner = x - _GAP, y + _ROW * tallest
    canvas.reach(*corner)
    return corner


def _width(stop: Hashable) -> float:
    return text_width(stop, _FONT) + 8 if isinstance(stop, str) else 0


def _layout(
    graph: "nx.DiGraph[str]", cut: list[tuple[str, str]]
) -> tuple[list[list[Hashable]], dict[tuple[str, str], list[Hashable]]]:
    """Layers of stops, and each edge's route. A long edge gets a stop in each layer, to keep clear of the nodes."""
    whole = graph.copy()
    for parent, child in cut:
        if not nx.has_path(whole, child, parent):
            whole.add_edge(parent, child)
    depth = {name: level for level, names in enumerate(nx.topological_generations(whole)) for name in names}
    for name in whole:
        if not whole.in_degree(name):
            depth[name] = min((depth[child] - 1 for child in whole.successors(name)), default=0)
    layers: list[list[Hashable]] = [[n for n in graph if depth[n] == level] for level in range(max(depth.values()) + 1)]
    routes: dict[tuple[str, str], list[Hashable]] = {}
    links: nx.Graph[Hashable] = nx.Graph()
    for parent, child in sorted(whole.edges):
        between = [(parent, level) for level in range(depth[parent] + 1, depth[child])]
        for stop in between:
            if stop not in layers[stop[1]]:
                layers[stop[1]].append(stop)
        routes[parent, child] = [parent, *between, child]
        links.add_edges_from(pairwise(routes[parent, child]))
    # Sweeps that put each stop level with its neighbours remove most crossings.
    for sweep in (layers, layers[::-1]) * 2 + (layers,):
        for fixed, free in pairwise(sweep):
            rank = {stop: (k + 0.5) / len(fixed) for k, stop in enumerate(fixed)}
            near = {
                s: [rank[n] for n in links.adj.get(s, ()) if n in rank] or [(k + 0.5) / len(free)]
                for k, s in enumerate(free)
            }
            free.sort(key={stop: fmean(ranks) for stop, ranks in near.items()}.__getitem__)
    return [layer for layer in layers if layer], routes


def _curve(stops: list[tuple[float, float, float]]) -> Path:
    points, codes = [stops[0][1:]], [Path.MOVETO]
    for (_, start, high), (left, right, low) in pairwise(stops):
        last = (left, right, low) == stops[-1]
        end = left - 7 if last else left
        points += [((start + end) / 2, high), ((start + end) / 2, low), (end, low), (left if last else right, low)]
        codes += [Path.CURVE4] * 3 + [Path.LINETO]
    return Path(points, codes)


def graph_svg(graph: "nx.DiGraph[str]") -> bytes:
    canvas = Canvas()
    draw_graph(canvas, graph, 0, 0)
    return canvas.render(".svg")

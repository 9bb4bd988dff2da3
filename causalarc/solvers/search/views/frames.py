"""Views that crop, enlarge or shrink the inputs."""

from collections.abc import Callable, Iterator

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.solvers.search.puzzle import Puzzle, as_cells, same
from causalarc.solvers.search.scenes.panels import equal_parts
from causalarc.solvers.search.scenes.scene import Scene
from causalarc.solvers.search.views.view import View


def reframings(puzzle: Puzzle) -> Iterator[View]:
    """Views in which each input has the size of its output, or in which each panel is one cell."""
    yield from _panels_as_cells(puzzle)
    if puzzle.keeps_size:
        return
    yield from _blocks_counted(puzzle)
    tall, wide = (
        max(after // before, 1) for before, after in zip(puzzle.inputs[0].shape, puzzle.outputs[0].shape, strict=True)
    )
    extra = np.maximum(np.subtract(puzzle.outputs[0].shape, puzzle.inputs[0].shape), 0)
    steady = len({output.shape for output in puzzle.outputs}) == 1 and len(puzzle.outputs) > 1

    def margins(grid: Array) -> list[tuple[int, int]]:
        return [(0, (factor - 1) * side) for factor, side in zip((tall, wide), grid.shape, strict=True)]

    frames: dict[str, Callable[[Scene], Array]] = {
        "crop the input": lambda scene: scene.content,
        "tile the input": lambda scene: np.tile(scene.grid, (tall, wide)),
        "scale the input up": lambda scene: scene.grid.repeat(tall, 0).repeat(wide, 1),
        "mirror the input outward": lambda scene: np.pad(scene.grid, margins(scene.grid), "symmetric"),
        "extend the input with black": lambda scene: np.pad(scene.grid, margins(scene.grid)),
        "put a black border round the input": lambda scene: np.pad(scene.grid, [(side // 2,) * 2 for side in extra]),
        "box the largest object": _largest_box,
    }
    if steady:
        height, width = puzzle.outputs[0].shape
        frames["fit the input to the outputs' size"] = lambda scene: np.pad(scene.grid, (0, MAX_SIDE))[:height, :width]
    options: dict[float, View] = {}
    for words, frame in frames.items():
        if all(frame(scene).shape == output.shape for scene, output in puzzle.demos):
            framed = Puzzle([as_cells(frame(scene)) for scene in puzzle.scenes], puzzle.outputs)
            if all(0 < min(grid.shape) <= max(grid.shape) <= MAX_SIDE for grid in framed.inputs):
                changed = sum(float((before != after).mean()) for before, after in framed.pairs)
                options.setdefault(changed, View(framed, f"{words}; ", 1.5))
    yield from (options[changed] for changed in sorted(options)[:2])


def _largest_box(scene: Scene) -> Array:
    objects = scene.objects("figure")
    return scene.grid[objects.boxes[int(objects.traits["box area"].argmax())]] if objects.count else scene.grid


def _blocks_counted(puzzle: Puzzle) -> Iterator[View]:
    """Where each cell of the output stands for a panel or an equal block, how full that is may be what matters."""
    height, width = puzzle.outputs[0].shape
    inputs = []
    for scene in puzzle.scenes:
        if (panels := scene.panels or equal_parts(scene.grid, height, width)) is None:
            return
        counts = np.reshape([np.count_nonzero(scene.grid[box]) for box in panels.boxes], panels.shape)
        inputs.append(as_cells(np.minimum(counts, 9)))
    counted = Puzzle(inputs, puzzle.outputs)
    if counted.keeps_size and height * width > 1:
        yield View(counted, "with each block as the colour numbered by its coloured cells: ", 2)


def _panels_as_cells(puzzle: Puzzle) -> Iterator[View]:
    layouts = [scene.panels for scene in puzzle.scenes if scene.panels and min(scene.panels.shape) > 1]
    if len(layouts) < len(puzzle.inputs):
        return

    def shrunk(index: int, grid: Array) -> Array:
        return as_cells(np.reshape([grid[box].max() for box in layouts[index].boxes], layouts[index].shape))

    def restore(index: int, grid: Array) -> Array | None:
        if grid.shape != layouts[index].shape:
            return None
        full = puzzle.inputs[index].copy()
        for box, color, before in zip(layouts[index].boxes, grid.ravel(), inputs[index].ravel(), strict=True):
            if color != before:
                full[box] = color
        return full

    inputs, words = [shrunk(*entry) for entry in enumerate(puzzle.inputs)], "with each panel as one cell: "
    if not puzzle.keeps_size:
        yield View(Puzzle(inputs, puzzle.outputs), words, 1.5)
        return
    outputs = [shrunk(*entry) for entry in enumerate(puzzle.outputs)]
    if all(same(restore(index, small), puzzle.outputs[index]) for index, small in enumerate(outputs)):
        yield View(Puzzle(inputs, outputs), words, 0.5, restore)

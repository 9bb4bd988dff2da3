"""Between grids and a skeleton's values. Inference learns nothing of a pair but what is read here."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import orjson

from causalarc.errors import WorldError
from causalarc.grids.batch import unstack
from causalarc.grids.checks import Array, Grid
from causalarc.scms.changes import plain
from causalarc.scms.engine import call
from causalarc.scms.inference.tables.actions import action_of
from causalarc.scms.inference.tables.beliefs import SeenUnit
from causalarc.scms.inference.tables.skeleton import Skeleton, Values
from causalarc.scms.interventions import Intervention


class Reading:
    """One input, as its world reads it, and the outputs that it can have."""

    def __init__(self, skeleton: Skeleton, grid: Grid | Array) -> None:
        self.skeleton = skeleton
        try:
            values = {name: plain(value) for name, value in skeleton.read(np.asarray(grid)).items()}
            self.shown = tuple(
                skeleton.number(skeleton.nodes[k], values[skeleton.nodes[k].name]) for k in skeleton.shown
            )
            painted = skeleton.variables["output"].parents
            self._given = orjson.dumps({name: values[name] for name in painted if skeleton.variables[name].visible})
        except WorldError:
            raise
        except Exception as error:
            raise WorldError(f"{skeleton.world.name}: read failed with {type(error).__name__}: {error}") from error

    def draw(self, effect: Values) -> Array:
        return _outputs(self.skeleton, self._given)[0][effect]

    def view(self, output: Grid | Array | None = None, do: Intervention | None = None) -> SeenUnit:
        effect = None
        if output is not None:
            effect = _outputs(self.skeleton, self._given)[1].get(_mark(np.asarray(output)))
            if effect is None:
                raise WorldError(f"{self.skeleton.world.name}: no values of its variables draw this output")
        return SeenUnit(action_of(self.skeleton, do), self.shown, effect)


def _mark(grid: Array) -> tuple[int, bytes]:
    return len(grid), grid.astype(np.int8).tobytes()


@lru_cache(maxsize=512)
def _outputs(skeleton: Skeleton, given: bytes) -> tuple[dict[Values, Array], dict[Any, Values]]:
    """Draw every effect, so that an author need not say how to read an output."""
    nodes = [skeleton.nodes[k] for k in skeleton.effects]
    effects = list(product(*(range(len(node.members)) for node in nodes)))
    arguments = {name: np.array([value]).repeat(len(effects), 0) for name, value in orjson.loads(given).items()}
    arguments |= {node.name: node.members[rows] for node, rows in zip(nodes, np.array(effects).T, strict=True)}
    world, output = skeleton.world, skeleton.variables["output"]
    assert output.function is not None
    values = [arguments[name] for name in output.parents]
    grids = unstack(call(world, world.structure, "output", output.function, values, len(effects)).astype(np.int8))
    by_grid = {_mark(grid): effect for effect, grid in zip(effects, grids, strict=True)}
    if len(by_grid) < len(effects):
        skeleton.refuse(f"different values of {', '.join(node.name for node in nodes)} draw the same output")
    return dict(zip(effects, grids, strict=True)), by_grid

"""Between grids and a compiled model's values. Inference learns nothing of a pair but what is read here."""

from functools import lru_cache

import numpy as np
import orjson

from causalarc.errors import WorldError
from causalarc.grids.checks import Array, Grid
from causalarc.scms.changes import plain
from causalarc.scms.inference.decoding import Decoder
from causalarc.scms.inference.tables.actions import action_of
from causalarc.scms.inference.tables.beliefs import Glimpse
from causalarc.scms.inference.tables.compiled import CompiledModel
from causalarc.scms.interventions import Intervention


class Reading:
    """One input, as its world reads it, and the outputs that it can have."""

    def __init__(self, model: CompiledModel, grid: Grid | Array) -> None:
        self.model = model
        try:
            values = model.read(np.asarray(grid))
            for name in model.to_read - values.keys():
                model.refuse(f"`read` does not give {name}, which the input shows")
            self.shown = tuple([model.number(model.nodes[k], values[model.nodes[k].name]) for k in model.shown])
            self._given = {name: values[name] for name in model.repainted}
        except WorldError:
            raise
        except Exception as error:
            raise WorldError(f"{model.world.name}: read failed with {type(error).__name__}: {error}") from error

    @property
    def outputs(self) -> Decoder:
        return _decoder(self.model, orjson.dumps({name: plain(value) for name, value in self._given.items()}))

    def glimpse(self, output: Grid | Array | None = None, do: Intervention | None = None) -> Glimpse:
        effect = None
        if output is not None:
            if clash := self.outputs.clash(output):
                self.model.refuse(f"{clash}, so an answer cannot be read back; draw each of these variables visibly")
            effect = next(iter(self.outputs.read(output)), None)
            if effect is None:
                raise WorldError(f"{self.model.world.name}: no values of its variables draw this output")
        return Glimpse(action_of(self.model, do), self.shown, effect)


@lru_cache(maxsize=512)
def _decoder(model: CompiledModel, given: bytes) -> Decoder:
    unknown = {model.nodes[k].name: model.nodes[k].members for k in model.effects}
    return Decoder(model.world, "output", orjson.loads(given), unknown)

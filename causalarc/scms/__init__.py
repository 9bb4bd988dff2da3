"""The causal engine, and everything that a world's author needs."""

from causalarc.grids.batch import VOID
from causalarc.grids.checks import Array
from causalarc.grids.colors import INKS
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.changes import Add, Change, Copy, Move, Negate, Recolor, Set, Swap, Transform, Use
from causalarc.scms.domains import Arrangement, Choice, Color, Mask, Orientation, Picture, Switch, Vector
from causalarc.scms.engine import Outcome, Units
from causalarc.scms.inference.queries import Posterior
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, Rng
from causalarc.scms.model import SCM, WorldOptions
from causalarc.scms.phrases import Phrase
from causalarc.scms.regions import Box, Cells, Entry, Lines, OfColor
from causalarc.scms.symbolic import symbolic
from causalarc.scms.variables import (
    alternative,
    constant,
    evidence,
    exogenous,
    factual_requirement,
    mechanism,
    offer,
    requirement,
    rule,
)

__all__ = [
    "INKS", "SCM", "VOID", "Add", "Arrangement", "Array", "Box", "Cells", "CertifiedSCM", "Change", "Choice", "Color",
    "Copy", "Entry", "Intervention", "Lines", "Mask", "Move", "Negate", "OfColor", "Orientation", "Outcome", "Phrase",
    "Pick", "Picture", "Posterior", "Recolor", "Rng", "Set", "Swap", "Switch", "Transform", "Units", "Use", "Vector",
    "WorldOptions", "alternative", "constant", "evidence", "exogenous", "factual_requirement", "mechanism", "offer",
    "requirement", "rule", "symbolic",
]  # fmt: skip

"""The base class of worlds whose questions carry certificates."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from causalarc.errors import WorldError
from causalarc.grids.checks import Array, Grid
from causalarc.scms.engine import Outcome
from causalarc.scms.inference.interface import Inference
from causalarc.scms.inference.network import idle_edges
from causalarc.scms.inference.tables.reasoner import TableInference
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM
from causalarc.scms.structure import Structure

if TYPE_CHECKING:
    import networkx as nx

COMMON_GROUND_RULES = (
    "Some parts of the process are hidden: no grid draws them, and they may differ from case to case. Things that "
    "agree when left alone need not be causes of each other, or of the output. A case keeps its hidden values under "
    "any intervention, except those that the intervention changes. Grey cells cover something that is there all the "
    "same."
)
# From a unit's row and an intervention, to its input and output.
Replay: TypeAlias = Callable[[int, Intervention], tuple[Grid, Grid]]
_inferences: dict[Structure, Inference] = {}


class CertifiedSCM(SCM):
    """A world small enough to be reasoned about exactly. Its author writes `read`, and no inference.

    Every variable that bears on the answer has a finite domain. The rule reaches the grids only through such
    variables, and offers look at no unit. A rule value of weight 0 is a rival: it is never drawn, but the
    demos must rule it out wherever it would give another answer.
    """

    abstract = True
    separating = True
    single_rule: ClassVar[bool] = False  # the demos must leave one rule, and not just settle the answers
    mediators: ClassVar[tuple[str, ...]] = ()  # interventions on these are tagged as such

    def read(self, grid: Array) -> dict[str, Any]:
        """The visible variables that an input shows: those that bear on the answer or that the output needs."""
        raise WorldError(f"{self.name}: it cannot be certified: it has no `read`")

    def shown_in(self, grid: Array) -> Mapping[str, Any]:
        return {} if type(self).read is CertifiedSCM.read else self.read(grid)

    def known_idle_edges(self) -> Collection[tuple[str, str]]:
        # The default inference knows of none, and a world that it refuses must still answer queries.
        is_default = type(self).build_inference is CertifiedSCM.build_inference
        return () if is_default else self.inference().idle_edges(self.rule)

    def ground_rules(self) -> str:
        """What a prompt must say, beyond what it says of every certified world, for its questions to be fair.

        It may depend on `self.rule`.
        """
        return ""

    def replay(self, units: Outcome) -> Replay:
        """Runs one of these units at a time under the world's controls, for a lab. A world may know a quicker way."""
        return lambda row, intervention: self.counterfactual(units.take([row]), intervention).pairs()[0]

    def experiments(self) -> int | None:
        """The default budget of a lab. None has it measured: as many as the ideal experimenter needs."""
        return None

    def is_mediator(self, name: str, rule: Mapping[str, Any]) -> bool:
        return name in self.mediators

    def has_shortcut(self, factual_input: Array, intervention: Intervention, rule: Mapping[str, Any]) -> bool:
        """Whether a trick peculiar to this world answers an L3 question, which is then not asked.

        Say so if it does under any hidden values; else being asked would be a clue to them.
        """
        return False

    def query_kind(self, intervention: Intervention, output_unchanged: bool, rule: Mapping[str, Any]) -> str:
        """How a question is tagged in reports."""
        targets = {change.variable for change in intervention.changes}
        if output_unchanged:
            return "null"
        if any(self.is_mediator(name, rule) for name in targets):
            return "mediator"
        return "joint" if len(targets) > 1 else "single"

    def build_inference(self) -> Inference:
        """Called once for each set of options, with no rule. A world too large for tables returns its own."""
        return TableInference(self, self.read, self.single_rule, self.is_mediator)

    def inference(self) -> Inference:
        """What exact reasoning about this world can tell. It knows the options, and not the rule."""
        if self.structure not in _inferences:
            _inferences[self.structure] = type(self)(**self.options.model_dump()).build_inference()
        return _inferences[self.structure]

    @property
    def graph(self) -> "nx.DiGraph[str]":
        """Given a whole rule, without the edges that this rule leaves idle."""
        graph = super().graph
        if self.rule.keys() == set(self.structure.named("rule")):
            idle = idle_edges(self.mechanism_tables())
            graph.remove_edges_from(idle)
            graph.graph["cut"] = [edge for edge in graph.graph["cut"] if edge not in idle]
        return graph

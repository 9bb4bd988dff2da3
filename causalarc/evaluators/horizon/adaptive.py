"""A run that makes its own tasks, in rounds, at the levels where the solver's horizon is likely to be.

The choice of levels depends on the results so far, and on nothing else. Each round is written to the manifest before
it is asked, so a run that resumes never chooses one again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
import orjson

from causalarc.errors import InputError
from causalarc.evaluators.dry_run import dry_run_of
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.horizon.curve import Curve, Tally
from causalarc.evaluators.horizon.summary import by_level, floor_of
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.logs import number_of
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import MANIFEST, NOT_RUN, LevelSearch, Manifest
from causalarc.evaluators.runs import Run
from causalarc.generators.recipes import make_plan
from causalarc.generators.records import task_lines
from causalarc.prompts.cases import Case, Composer
from causalarc.prompts.selection import OptionTags
from causalarc.scms.circuit.levels import HIGHEST_LEVEL
from causalarc.tasks.record import Task

SUITE = "circuit"
_MOST_PROBLEMS = 10_000  # all stay in memory
_MOST_TRIES = 20  # tasks in a row that lack a track's question
_FAILURES_TO_STOP = 3  # in a row, on every track
_ROUNDS, _SMALLEST_ROUND = 10, 3  # few rounds keep many workers busy, and more would gain little
_GOLDEN = (5**0.5 - 1) / 2


def shares_of(problems: int, tracks: int) -> list[int]:
    """As even as they can be."""
    return [(problems + tracks - 1 - track) // tracks for track in range(tracks)]


def next_levels(curves: Sequence[Sequence[Tally]], levels: Sequence[int], asked: int, share: int) -> list[int]:
    """The next round of a search that has asked so many of its `share` of problems. It is empty at the end.

    The round is spread over the levels as the crossing's posterior is. One that falls between two levels goes to each
    in proportion, since the nearer alone would not show how steep the curve is. Where one task informs several curves,
    it is spread over all their crossings.
    """
    count = min(share - asked, max(_SMALLEST_ROUND, -(-share // _ROUNDS)))
    if count <= 0:
        return []
    turns = np.arange(count)
    crossings = np.sort([Curve(tallies, levels).quantiles((turns + 0.5) / count) for tallies in curves], axis=None)
    places = np.interp(crossings[len(curves) // 2 :: len(curves)], levels, range(len(levels)))
    return [levels[int(place)] for place in places + (asked + turns + 1) * _GOLDEN % 1]


class FreshTasks:
    """The tasks of a sweep over levels, made when they are asked for. Going through it gives one of each variant.

    A variant is one choice of the other options that are swept.
    """

    def __init__(self, problems: int, seed: int, options: Mapping[str, Any]) -> None:
        if problems > _MOST_PROBLEMS:
            raise InputError(f"--problems must be at most {_MOST_PROBLEMS}")
        self.plan = make_plan(SUITE, seed=seed, options={"level": range(1, HIGHEST_LEVEL + 1), **options})
        [recipes] = self.plan.recipes
        self._cycle, self._made = len(recipes), dict[int, Task]()
        self._places: dict[int, dict[str, int]] = {}
        for place, recipe in enumerate(recipes):
            own = recipe.world.options.model_dump()
            self._places.setdefault(own.pop("level"), {}).setdefault(repr((own, recipe.options)), place)
        self.levels = sorted(self._places)
        if len(self.levels) < 2:
            raise InputError("a horizon needs several levels to choose among: give a list, as in --set level=1,2,3,4")
        self.variants = range(len(self._places[self.levels[0]]))
        self.search = LevelSearch(
            seed=seed, options=orjson.loads(orjson.dumps(options, default=list)), problems=problems
        )
        self.name = ", ".join([SUITE, *(f"{name}={_typed(value)}" for name, value in self.search.options.items())])

    def __iter__(self) -> Iterator[Task]:
        return iter(self.tasks([next(self.indices(self.levels[0], variant)) for variant in self.variants]))

    def indices(self, level: int, variant: int) -> Iterator[int]:
        return count(list(self._places[level].values())[variant], self._cycle)

    def tasks(self, indices: Sequence[int]) -> list[Task]:
        if new := [index for index in dict.fromkeys(indices) if index not in self._made]:
            made = (Task.model_validate(orjson.loads(line)) for line in task_lines(self.plan, new))
            self._made.update(zip(new, made, strict=True))
        return [self._made[index] for index in indices]


def _typed(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


_Asking: TypeAlias = tuple[str, str | None, str]  # a setting, a rung and a choice of demos


class Track(NamedTuple):
    """What has a search of its own. Its question may have parts, as an episode has, each with its own horizon."""

    variant: int
    question: _Asking
    parts: int


class Questions:
    """Each track's question of each task. Tracks take a level's tasks in one order, so rungs share their rules."""

    def __init__(self, fresh: FreshTasks, composer: Composer) -> None:
        self.fresh, self._composer, self._tags = fresh, composer, OptionTags(fresh, iter(fresh))
        self._posed: dict[int, dict[_Asking, Case]] = {}
        self.tracks = [track for variant in fresh.variants for track in self._tracks_of(variant)]

    def _tracks_of(self, variant: int) -> list[Track]:
        """From the first tasks of the lowest level, since one task may lack a setting's question."""
        lowest, found = self.fresh.levels[0], dict[_Asking, Case]()
        indices = list(islice(self.fresh.indices(lowest, variant), _MOST_TRIES))
        for index in indices:
            found |= self.of(index)
            if {setting for setting, _, _ in found} >= set(self._composer.settings):
                break
        else:  # the composer refuses a setting that was asked for by name, and says what it needs
            list(self._composer.cases(self.fresh.tasks(indices), f"level {lowest} of {SUITE}"))
        return [Track(variant, question, len(case.parts())) for question, case in found.items()]

    def of(self, index: int) -> dict[_Asking, Case]:
        if index not in self._posed:
            [task], posed = self.fresh.tasks([index]), dict[_Asking, list[Case]]()
            for case in self._composer.cases_of(task, self.fresh.name, self._tags):
                posed.setdefault((case.problem.setting, case.problem.rung, case.demos), []).append(case)
            # Always the first would leave out a whole sort of question, such as the indirect effects of `nested`.
            self._posed[index] = {asking: own[number_of(task.id) % len(own)] for asking, own in posed.items()}
        return self._posed[index]

    def unused(self, track: Track, levels: Sequence[int], used: Iterable[int]) -> list[int]:
        """A task at each of these levels."""
        taken, found = set(used), []
        for level in levels:
            left = islice((i for i in self.fresh.indices(level, track.variant) if i not in taken), _MOST_TRIES)
            if (index := next((i for i in left if track.question in self.of(i)), None)) is None:
                raise InputError(
                    f"level {level} has no such question in {track.question[0]}: leave it out of --set level"
                )
            taken.add(index)
            found.append(index)
        return found


@dataclass(frozen=True, kw_only=True)
class AdaptiveEvaluation(Evaluation):
    questions: Questions
    chosen: list[list[int]]  # for each track, the indices of its tasks so far

    @classmethod
    def of(cls, plain: Evaluation, fresh: FreshTasks, out: Path | None) -> "AdaptiveEvaluation":
        """With the rounds that a run in `out` has chosen, or else with a first one."""
        if plain.composer.limit or plain.composer.replicates > 1 or plain.composer.splits:
            raise InputError("a horizon asks each fresh task once, so --limit, --replicates and --split do not apply")
        questions, wanted = Questions(fresh, plain.composer), fresh.search
        if wanted.problems < (least := 2 * sum(track.parts for track in questions.tracks)):
            raise InputError(f"--problems must be at least {least}: two for each horizon")
        given = {field.name: getattr(plain, field.name) for field in fields(plain)}
        given["source"] = fresh.name
        evaluation = cls(**given, questions=questions, chosen=[[] for _ in questions.tracks])
        earlier = Run(out).manifest if out and (out / MANIFEST).exists() else None
        begun = earlier and earlier.adaptive
        # Any other run is refused later, with its first difference.
        if earlier and begun and evaluation._goes_on_from(earlier, begun):
            if any(len(own) > share for own, share in zip(begun.chosen, evaluation._shares, strict=True)):
                raise InputError(
                    f"{out}: it already has {earlier.n} problems; raise --problems, or choose another name"
                )
            evaluation.chosen[:] = [list(indices) for indices in begun.chosen]
        else:
            evaluation.chosen[:] = evaluation._next_round(None)
        return evaluation

    def _goes_on_from(self, earlier: Manifest, begun: LevelSearch) -> bool:
        wanted, prompts = self.questions.fresh.search, orjson.loads(orjson.dumps(self.composer.record()))
        return (begun.seed, begun.options, earlier.prompts, len(begun.chosen)) == (
            wanted.seed, wanted.options, prompts, len(self.chosen),
        )  # fmt: skip

    def cases(self) -> Iterator[Case]:
        return iter(self._cases(self.chosen))

    def manifest(self, cases: Iterable[Case], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        manifest = super().manifest(cases, problems, images)
        so_far = {"chosen": [list(own) for own in self.chosen], "problems": manifest.n + self._problems_left()}
        return manifest.model_copy(update={"adaptive": self.questions.fresh.search.model_copy(update=so_far)})

    def further(self, run: Run) -> Sequence[Case]:
        latest = _only(run.metrics, self._cases([indices[-_FAILURES_TO_STOP:] for indices in self.chosen]))
        if run.metrics.where(lambda row: row.error == NOT_RUN) or not latest.where(lambda row: row.error is None):
            return ()  # it has halted, or the solver is out of order
        more = self._next_round(run.metrics)
        for indices, new in zip(self.chosen, more, strict=True):
            indices += new
        return self._cases(more)

    def dry_run(self, out: Path | None) -> dict[str, Any]:
        """The levels to come are not known. They are taken to be as spread as a first round, or for `most`, the top."""
        plan, fresh = dry_run_of(self, out), self.questions.fresh
        if not (left := self._problems_left()):
            return plan

        def rest_at(levels: Sequence[int]) -> dict[str, Any]:
            chosen = [self.questions.unused(track, levels, ()) for track in self.questions.tracks]
            sample = dry_run_of(replace(self, chosen=chosen))
            return dict(_added(plan, sample, left / sum(len(case.parts()) for case in self._cases(chosen))))

        spread = rest_at(next_levels([[]], fresh.levels, 0, self._shares[0]))
        return spread | {"most": plan["most"] and rest_at(fresh.levels[-1:])["most"]}

    @cached_property
    def _shares(self) -> list[int]:
        """How many tasks each track asks. Every part counts as a problem, so each horizon gets about as many."""
        tracks = self.questions.tracks
        shares = iter(shares_of(self.questions.fresh.search.problems, sum(track.parts for track in tracks)))
        return [min(islice(shares, track.parts)) for track in tracks]

    def _problems_left(self) -> int:
        tracks = zip(self.questions.tracks, self.chosen, self._shares, strict=True)
        return sum(track.parts * (share - len(indices)) for track, indices, share in tracks)

    def _next_round(self, metrics: Metrics | None) -> list[list[int]]:
        rounds = []
        for track, indices, share in zip(self.questions.tracks, self.chosen, self._shares, strict=True):
            cases = [self.questions.of(index)[track.question] for index in indices]
            columns = _only(metrics, cases).by_column() if metrics else {}
            tallies = [_tallies(own, self.attempts) for own in columns.values()] or [[]]
            levels = next_levels(tallies, self.questions.fresh.levels, len(indices), share)
            rounds.append(self.questions.unused(track, levels, indices))
        return rounds

    def _cases(self, chosen: Sequence[Sequence[int]]) -> list[Case]:
        """Task by task, as in any run."""
        places = sorted((index, number) for number, indices in enumerate(chosen) for index in indices)
        return [self.questions.of(index)[self.questions.tracks[number].question] for index, number in places]


def _only(metrics: Metrics, cases: Iterable[Case]) -> Metrics:
    ids = [number_of(part.id) for case in cases for part in case.parts().values()]
    return metrics.part(np.isin(metrics.id, np.array(ids, np.uint64)))


def _tallies(metrics: Metrics, attempts: int) -> list[Tally]:
    """Unlike in the estimate, an unanswered problem is a failure: so the search leaves levels that get no answer."""
    found = (
        Tally(level, own.right.mean(), len(own), floor_of(own, attempts)) for level, own in by_level(metrics).items()
    )
    return [tally for tally in found if tally.floor < 1]


def _added(first: Any, second: Any, times: float) -> Any:
    """The figures of one dry run, and those of another so many times."""
    if second is None:
        return None
    if isinstance(first, dict):
        return {key: _added(value, second[key], times) for key, value in first.items()}
    return (first or 0) + (round(times * second) if isinstance(second, int) else times * second)

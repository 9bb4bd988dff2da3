"""Answers problems from replies that were made elsewhere."""

import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import orjson

from causalarc.errors import InputError, brief
from causalarc.evaluators.evaluator import CaseSolver
from causalarc.evaluators.records import SolverRecord
from causalarc.evaluators.reply_files import Row, rows_in
from causalarc.evaluators.runs import Run
from causalarc.models.call_log import Call, current_log
from causalarc.problems.solving import Attempt, Solution
from causalarc.prompts.cases import Case
from causalarc.solvers.model import attempt_of

_VARIANT = re.compile(r"(@[a-z0-9+]+)(?:#[0-9]+)?$")


def attempt_id(problem: str, attempt: int) -> str:
    """The id of a request or a reply. The first attempt has the problem's own."""
    return f"{problem}#{attempt + 1}" if attempt else problem


class Replies:
    def __init__(self, paths: Sequence[Path], name: str | None = None, variant: str = "") -> None:
        """`variant` is that of the prompts which the replies must answer."""
        self._variant = variant
        self._rows: dict[str, Row] = {}
        for path in paths:
            for row in rows_in(path):
                self._add(row)
        self._refuse_other_prompts()
        served_by = {row.reply.served_by for row in self._rows.values() if row.reply} - {None}
        self.name = name or (len(served_by) == 1 and served_by.pop()) or paths[0].stem

    def _add(self, row: Row) -> None:
        """A reply takes the place of a failure, as when the failed requests of a batch are sent again."""
        earlier = self._rows.get(row.id)
        if earlier and earlier.reply and row.reply:
            # Taking the better of two would flatter, and taking either would be a guess.
            raise InputError(f"{row.place}: the id {brief(row.id, 100)} already has a reply, at {earlier.place}")
        if not earlier or row.reply:
            self._rows[row.id] = row

    def _refuse_other_prompts(self) -> None:
        variants = {match[1] if (match := _VARIANT.search(name)) else "": row for name, row in self._rows.items()}
        if self._variant not in variants:
            theirs, row = next(iter(variants.items()))
            made, scored = (variant.lstrip("@") or "the defaults" for variant in (theirs, self._variant))
            raise InputError(
                f"{row.place}: it replies to a prompt made with {made}, and these are made with {scored}; "
                "give the same --pairs, --images, --checked and --templates as when the prompts were written"
            )

    def solver(self) -> CaseSolver:
        digest = sha256()
        for name in sorted(self._rows):
            digest.update(orjson.dumps([name, self._rows[name].reply, self._rows[name].error]))
        record = SolverRecord(name=self.name, sampled=True, settings={"replies": digest.hexdigest()[:16]})
        return CaseSolver(record, self._respond, check=Case.require_one_turn)

    def _respond(self, case: Case, attempts: int) -> Solution:
        case.require_one_turn()
        rows = [self._rows.get(attempt_id(case.prompt_id, attempt)) for attempt in range(attempts)]
        made: list[Attempt] = []
        for attempt, row in enumerate(rows):
            if row and row.reply:
                made.append(attempt_of(case.problem.form, row.reply))
                if row.reply.usage or row.reply.served_by:
                    current_log().record(Call(self.name, row.id, attempt, row.reply))
        return Solution(made, next((row.error for row in rows if row and row.error), None))

    def unknown_ids(self, run: Run) -> list[str]:
        """The ids that match no problem of the run, or an attempt beyond those that it allows."""
        known = {
            attempt_id((asked.part_of or asked.id) + self._variant, attempt)
            for asked in run.problems()
            for attempt in range(run.manifest.attempts)
        }
        return [name for name in self._rows if name not in known]

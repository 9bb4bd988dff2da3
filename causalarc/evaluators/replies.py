"""Replies that were made elsewhere, as lines of `{"id": ..., "reply": ...}`."""

from pathlib import Path

import orjson

from causalarc.errors import InputError, brief
from causalarc.evaluators.evaluator import Respondent
from causalarc.evaluators.records import SolverRecord
from causalarc.files import parse_json, read_lines
from causalarc.problems.solving import Solution, read_reply
from causalarc.prompts.cases import Case


class Replies:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._replies: dict[str, str | None] = {}
        lines: dict[str, int] = {}
        for number, line in read_lines(path):
            row, place = parse_json(line, path, number), f"{path}, line {number}"
            if not isinstance(row, dict) or not isinstance(row.get("id"), str) or "reply" not in row:
                raise InputError(f'{place}: a row must be an object with a string "id" and a "reply"')
            name, reply = row["id"], row["reply"]
            if lines.setdefault(name, number) != number:
                # Taking the better of two would flatter, and taking either would be a guess.
                raise InputError(f"{place}: the id {brief(name, 100)} already has a reply, on line {lines[name]}")
            self._replies[name] = reply if reply is None or isinstance(reply, str) else orjson.dumps(reply).decode()
        self._unused = dict.fromkeys(self._replies)

    def respondent(self) -> Respondent:
        return Respondent(SolverRecord(name=self.path.stem), self._respond)

    def _respond(self, case: Case, attempts: int) -> Solution:
        if case.id not in self._replies:
            return Solution()
        self._unused.pop(case.id, None)
        return Solution([read_reply(case.problem.form, self._replies[case.id])])

    def unknown_ids(self) -> list[str]:
        """After a run, the ids that matched no problem."""
        return list(self._unused)

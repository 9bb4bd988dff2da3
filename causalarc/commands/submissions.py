"""What `score` and `export` say about a submission."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from causalarc.errors import brief
from causalarc.evaluators.runs import Run
from causalarc.evaluators.submissions.writing import write_submission

if TYPE_CHECKING:
    from causalarc.commands.export import Export

_MOST_NAMED = 3


def export(job: "Export") -> Iterator[str]:
    run, out = Run(job.source), job.out if job.out.suffix and not job.out.is_dir() else job.out / "submission.json"
    written = write_submission(run, out, job.overwrite)
    yield f"Wrote {out}: {_some(written.grids, 'test input')}, with {written.attempts} attempts each."
    if written.unanswered:
        yield f"Note: test inputs with no answer in the run, which got a filler grid: {written.unanswered}."
    if run.manifest.attempts > written.attempts:
        yield f"Note: the run has {run.manifest.attempts} attempts, and only the first {written.attempts} fit."
    if written.left_out:
        yield f"Note: a submission has no place for {_some(written.left_out, 'problem')} of other settings than ar."
    if run.manifest.solver.access != "problem":
        yield f"Note: {run.manifest.solver.name} was handed more than the problem, and the file cannot say so."


def notes_on(summary: Mapping[str, Any]) -> Iterator[str]:
    """`--json` has the whole lists."""
    audit = summary["submission"]
    if loose := audit["matched_loosely"]:
        theirs, ours = next(iter(loose.items()))
        yield f"{_some(len(loose), 'id')} matched only without punctuation, such as {brief(theirs)} for {brief(ours)}."
    if missing := audit["missing"]:
        yield f"{_some(len(missing), 'missing test input')}, counted as wrong: {_listed([m['task'] for m in missing])}."
    if unknown := audit["unknown"]:
        yield f"{_some(len(unknown), 'unknown id')}, not counted: {_listed(unknown)}."
    if invalid := audit["invalid"]:
        first = invalid[0]
        place = f"task {brief(first['task'])}, test {first['test']}, attempt {first['attempt']}"
        yield f"{_some(len(invalid), 'invalid attempt')}, counted as wrong. The first is in {place}: {first['fault']}."
    if surplus := audit["surplus_entries"]:
        yield f"Entries beyond a task's test inputs are not counted: {_listed([one['task'] for one in surplus])}."
    if beyond := audit["attempts_not_counted"]:
        yield f"{_some(beyond, 'attempt')} beyond the first {summary['attempts']}, not counted; see --attempts."
    if passed_over := audit["files_passed_over"]:
        yield f"{_some(len(passed_over), 'file')} with no submission, passed over: {_listed(passed_over, 200)}."


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _listed(names: list[str], width: int = 60) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(brief(name, width) for name in distinct[:_MOST_NAMED]) + f" and {more} more" * (more > 0)

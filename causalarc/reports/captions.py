"""The words around the figures: what each run is called, what it was run on, and what a reader must know."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import get_args

from causalarc.errors import printable
from causalarc.evaluators.estimates import INTERRUPTED
from causalarc.evaluators.records import Verdict
from causalarc.evaluators.runs import Run
from causalarc.hooks import Hook
from causalarc.questions.registry import in_order, logged_type
from causalarc.reports.style import RUNG_NAMES

_MORE_LABELS: Hook[Callable[[Run], str]] = Hook("run label")  # what follows the solver's name
_MORE_NOTES: Hook[Callable[[Sequence[Run]], Iterable[str]]] = Hook("report notes")  # each starts with its mark
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_MARKS = {"problem": "", "class": " †", "unit": " ‡"}
_MARK_NOTES = {
    "class": "† Is given the world's code, with all its possible rules, but not the true rule or the hidden values.",
    "unit": "‡ Is given the true rule and hidden values. It checks the pipeline, and is no measure of reasoning.",
}
_RUNGS = {
    "L1": "L1 (observation) asks for the output of a new input.",
    "L2": "L2 (intervention) asks for the output when something is set by hand.",
    "L3": "L3 (counterfactual) asks what a case that really happened would have given, had something been set.",
}
_SOLVERS = {
    ("oracle", "unit"): "reruns the true world",
    ("ideal", "class"): "reasons exactly from what a prompt shows",
    ("ideal-blind", "class"): "reasons exactly, but is not told the intervention",
    ("ideal-below", "class"): "reasons exactly, but lacks the evidence of the question's rung",
    ("random-experiments", "class"): "reasons exactly, but chooses its experiments at random",
    ("nearest-demo", "problem"): "copies the output of the most similar demo",
    ("carry-over", "problem"): "does to the factual output what was done to the input",
    ("copy-factual", "problem"): "copies the factual output",
    ("copy-input", "problem"): "copies the input",
    ("majority", "problem"): "gives the commonest answer among the demos",
}
_CEILING = (
    "The ceiling is the line to beat: the best score that can be expected at L2 from observation alone, and at L3 "
    "without the factual output (what really happened)."
)
_ATTEMPTS = "With K attempts it is K times that of one guess, up to 100%."
_SHORTCUT = "The best shortcut is the best single guess of a baseline that learns no rule, such as copying."
_INTERVALS = "Brackets hold 95% intervals, which allow for questions that share a task or a rule."
_INTERRUPTED = (
    "A score with ≥ is a lower bound: some requests failed, were cut off or were refused. Its interval reaches as "
    "high as if they had all been right, and differences leave them out."
)
# Runs of release 0.1.0 hold this note. The table by kind of query now says it in plain words.
_OUTDATED = "The kinds of query are told apart by their answers, so a rung's ceiling holds for none alone."
_MISSING = '"Missing" means that the solver gave no answer, which earns nothing.'


def labels(runs: Sequence[Run]) -> list[str]:
    """Each run's solver and effort, with its folder where that leaves two alike."""

    def name(run: Run) -> str:
        effort = run.manifest.solver.settings.get("reasoning_effort")
        repair = run.manifest.solver.settings.get("repair")
        reach = (run.summary.get("lab") or {}).get("up_to")
        told = [effort, repair and f"repair {repair}", reach in ("L1", "L2") and f"up to {reach}"]
        return ", ".join(map(str, filter(None, [run.manifest.solver.name, *told])))

    names = [name(run) + "".join(more(run) for more in _MORE_LABELS) for run in runs]
    folders = [f"{text} ({run.path.resolve().name})" for text, run in zip(names, runs, strict=True)]
    numbered = [f"{text} #{number}" for number, text in enumerate(folders, 1)]
    name_uses, folder_uses = Counter(names), Counter(folders)
    return [
        printable(a if name_uses[a] == 1 else b if folder_uses[b] == 1 else c) + _marks(run)
        for a, b, c, run in zip(names, folders, numbered, runs, strict=True)
    ]


def _marks(run: Run) -> str:
    unconfined = run.manifest.sandbox and not run.manifest.sandbox.confined
    changed = " (model changed)" if run.summary["model_changed"] else ""
    return changed + (" (no sandbox)" if unconfined else "") + _MARKS[run.manifest.solver.access]


def data(run: Run) -> str:
    release, tasks = run.summary["release"], run.summary["tasks"]["n"]
    identity = f"{release}, " * bool(release) + f"fingerprint {run.manifest.fingerprint}"
    return printable(f"{run.manifest.source} ({identity}), {tasks} task{'s' * (tasks > 1)}")


def sources(runs: Sequence[Run]) -> list[str]:
    """The data of all the runs, each set once."""
    sets: dict[str, list[str]] = {}
    for label, run in zip(labels(runs), runs, strict=True):
        sets.setdefault(data(run), []).append(label)
    return [f"{', '.join(users)} on {text}." if len(sets) > 1 else f"On {text}." for text, users in sets.items()]


def conditions(run: Run) -> str:
    manifest = run.manifest
    choices = {name: value for name, value in manifest.prompts.items() if value and name != "templates"}
    choices |= {
        "settings": list(run.summary["by_setting"]),  # those that were asked, which by default the source decides
        "attempts": manifest.attempts,
        **manifest.solver.settings,
        **(manifest.sandbox.limits if manifest.sandbox else {}),
    }
    text = "; ".join(f"{name} {', '.join(map(str, v)) if isinstance(v, list) else v}" for name, v in choices.items())
    return printable(f"{manifest.n} problems; {text}; causalarc {manifest.version}.")


def outcomes(run: Run) -> Iterator[str]:
    summary, tasks = run.summary, run.summary["tasks"]
    verdicts = ", ".join(f"{summary['verdicts'][name]} {name}" for name in VERDICTS if name in summary["verdicts"])
    yield f"Problems: {verdicts}. Tasks with every problem right: {tasks['correct']}/{tasks['n']}."
    if "input_tokens" in (usage := summary["usage"]):
        reasoning = f" ({usage['reasoning_tokens']:,} of reasoning)" if usage.get("reasoning_tokens") else ""
        cost = "" if summary["cost"] is None else f" Cost at your prices: {summary['cost']:,.4f}."
        yield f"Tokens: {usage['input_tokens']:,} in, {usage.get('output_tokens', 0):,} out{reasoning}.{cost}"


def warnings(runs: Sequence[Run]) -> list[str]:
    """What makes these scores lower than they might be, or unfit to compare."""
    found = []
    if len({run.manifest.fingerprint for run in runs}) > 1:
        horizons = " Their horizons can, under the same options." * all(run.summary["horizon"] for run in runs)
        found.append(f"These runs are on different tasks, so their scores cannot be compared directly.{horizons}")
    elif len(runs) > 1 and len({(run.digest, run.manifest.attempts) for run in runs}) > 1:
        found.append("These runs differ in their prompts or their number of attempts.")
    if len({str(run.manifest.sandbox.limits) for run in runs if run.manifest.sandbox}) > 1:
        found.append("These runs held their programs to different limits.")
    for label, run in zip(labels(runs), runs, strict=True):
        found += [f"{label}: {text}" if len(runs) > 1 else text for text in _warnings_of(run)]
    return found


def _warnings_of(run: Run) -> Iterator[str]:
    summary = run.summary
    for model, names in summary["served_by"].items():
        if len(names) > 1:
            served = ", ".join(f"{count} from {name}" for name, count in names.items())
            yield printable(f"The model behind the name {model} changed during the run. Its replies: {served}.")
    if reused := summary["reused"]:
        yield f"{reused} replies were reused from the cache, so the model was not asked for them in this run."
    if errors := summary["errors"]:
        yield f"{errors} of {summary['n']} problems were left unanswered by errors."
    if cut_off := summary["attempt_verdicts"].get("truncated"):
        yield f"{cut_off} replies were cut off. A higher token limit may help."
    if summary["attempts"] > 1 and any(logged_type(name).few_answers for name in summary["by_setting"]):
        yield f"Any of {summary['attempts']} attempts counts, and there are few labels: compare with the best shortcut."
    if unmetered := summary["usage"].get("unmetered_calls"):
        yield f"{unmetered} replies came without a count of their tokens."
    if uncertified := summary["uncertified"]:
        yield f"§ {uncertified} prompts are not certified: they show less than the certified evidence, so no ceiling."
    for notice in run.manifest.sandbox.notices if run.manifest.sandbox else ():
        yield printable(f"{notice[:1].upper()}{notice[1:].rstrip('.')}.")


def marks(runs: Sequence[Run]) -> dict[str, str]:
    """What each mark in a run's label means."""
    notes = [note for access, note in _MARK_NOTES.items() if any(run.summary["access"] == access for run in runs)]
    return {note[0]: note for note in (*notes, *(note for more in _MORE_NOTES for note in more(runs)))}


def notes(runs: Sequence[Run]) -> list[str]:
    """What a newcomer needs in order to read an accuracy."""
    summaries = [run.summary for run in runs]
    rungs = [text for rung, text in _RUNGS.items() if any(rung in summary["by_rung"] for summary in summaries)]
    columns = [scores for summary in summaries for scores in (summary["total"] or {}).get("split", {}).values()]
    bounded = [s for s in summaries if any("ceiling" in scores for scores in s["by_rung"].values())]
    several = any(summary["attempts"] > 1 for summary in bounded)
    lines = [_CEILING * bool(bounded), _ATTEMPTS * several, _SHORTCUT * any("best_shortcut" in c for c in columns)]
    headings = {word for s in summaries for column in (s["total"] or {}).get("split", {}) for word in column.split()}
    found = [
        " ".join(rungs) * (len(rungs) > 1),
        settings_in_words(runs, headings),
        " ".join(filter(None, lines)),
        _INTERVALS,
    ]
    causes = {cause for summary in summaries for cause in summary["unanswered"]}
    found += [_INTERRUPTED * bool(causes.intersection(INTERRUPTED)), _MISSING * ("missing" in causes)]
    if any(summary["apart"] for summary in summaries):
        found.append("Questions whose intervention changes nothing are counted apart, since copying solves them.")
    found += [printable(note) for summary in summaries for note in summary["notes"] if note != _OUTDATED]
    return list(dict.fromkeys(filter(None, found)))


def column_title(column: str) -> str:
    """A column is a rung, a setting, or a setting with its rung."""
    return f"{column} {RUNG_NAMES.get(column) or logged_type(column).title}"


def settings_in_words(runs: Sequence[Run], among: Container[str] | None = None) -> str:
    names = [name for run in runs for name in run.summary["by_setting"] if among is None or name in among]
    kinds = map(logged_type, in_order(names))
    asked = [f"{kind.name}{f' ({kind.title})' * bool(kind.title)} {kind.meaning}" for kind in kinds if kind.meaning]
    return f"A setting is a way of asking: {'; '.join(asked)}." * bool(asked)


def solvers_in_words(runs: Sequence[Run]) -> str:
    """What each built-in solver among these is."""
    solvers = {run.manifest.solver.name: run.manifest.solver.access for run in runs}
    known = [f"{name} {_SOLVERS[name, access]}" for name, access in solvers.items() if (name, access) in _SOLVERS]
    return f"Built-in solvers, which use no model: {'; '.join(known)}." * bool(known)

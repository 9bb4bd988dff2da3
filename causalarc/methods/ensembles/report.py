"""The section that sets an ensemble beside its members, their union, and chance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.methods.ensembles import overlaps
from causalarc.methods.ensembles.summary import marked_name
from causalarc.methods.perception.sight import EXACT_MARK
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of, split_table

_UNION = "The union is right where any attempt of any member is. No choice among them can do better."


def section(runs: Sequence[Run]) -> Section | None:
    named = [(label, run.summary) for label, run in zip(labels(runs), runs, strict=True) if run.summary["ensemble"]]
    if not named:
        return None
    tables, figures, notes, drawn = [], [], [_UNION], []
    for label, summary in named:
        ensemble, several = summary["ensemble"], len(named) > 1
        own = [_beside_its_members(label, summary), *_choices(label, ensemble["reflection"])]
        if len(ensemble["members"]) > 1 and ensemble["overlap"] not in drawn:
            drawn.append(ensemble["overlap"])
            own += overlaps.tables(ensemble["overlap"], label)
            figures += overlaps.figures(ensemble["overlap"], f", among the members of {label}")
        tables += own
        notes += [printable(f"{label}: {note}" if several else note) for note in _notes(summary)]
    return Section("Ensembles", tables, [*notes, *[overlaps.NOTE] * bool(drawn)], figures)


def _beside_its_members(label: str, summary: Mapping[str, Any]) -> Table:
    ensemble, attempts = summary["ensemble"], summary["attempts"]
    rows: list[tuple[str, Mapping[str, Any], int]] = [(label, summary, attempts)]
    if ensemble["reflection"]:
        rows.append(("the vote alone", ensemble["vote"], attempts))
    for member in ensemble["members"]:
        role = "best member" if member["name"] == ensemble["best_member"]["name"] else "member"
        name = f"{role}: {marked_name(member)}"
        rows.append((name, member, member["attempts"]))
        if member["attempts"] > attempts:
            rows.append((f"{name}, first {attempts}", member["at_equal_attempts"], attempts))
    rows.append(("union of the members", ensemble["union"], sum(m["attempts"] for m in ensemble["members"])))
    totals = [(name, scores["total"] or {**scores, "split": {}}) for name, scores, _ in rows]
    table = split_table("Beside its members", "ensemble and members", totals, label)
    for row, (_, scores, allowed) in zip(table.rows, rows, strict=True):
        n, correct = scores["tasks"]["n"], scores["tasks"]["correct"]
        tasks = {"n": n, "correct": correct, "accuracy": correct / n} | {
            k: scores[k] for k in ("answered", "unanswered")
        }
        row.cells.extend([cell_of(tasks), Cell(allowed, "count")])
    table.rows[-1] = replace(table.rows[-1], reference=True)
    return replace(table, columns=[*table.columns, "whole tasks", "attempts"])


def _choices(label: str, reflection: Mapping[str, Any] | None) -> list[Table]:
    if not reflection or not reflection["chose_right"]:
        return []
    cells = [cell_of(reflection["chose_right"]), cell_of(reflection["vote_chose_right"]), Cell(reflection["chance"])]
    title, columns = "First choice, where a right candidate was shown", ["reflector", "vote", "chance"]
    return [Table(title, "chose right when it could", columns, [TableRow(label, cells)], label)]


def _notes(summary: Mapping[str, Any]) -> Iterator[str]:
    ensemble, by_task = summary["ensemble"], bool(summary["arc_rules"])
    tasks, unit = ensemble["union"]["tasks"], "tasks" if by_task else "problems"

    def solved(scores: Mapping[str, Any]) -> int:
        return int(scores["tasks"]["correct"] if by_task else scores["correct"])

    rival = max(ensemble["members"], key=lambda member: solved(member["at_equal_attempts"]))
    if (own := solved(summary)) < (alone := solved(rival["at_equal_attempts"])):
        yield f"With no more attempts, {rival['name']} alone solves more {unit} than the ensemble: {alone} to {own}."
    if not ensemble["same_prompts"]:
        yield "The members were not all shown the same prompts, so this is no score for the first run's prompts alone."
    if any(member["exact"] for member in ensemble["members"]):
        yield f"Code described the pictures for a member ({EXACT_MARK}), so this score is no measure of sight."
    if tasks["within_reach"] > tasks["correct"]:
        yield (
            f"Some one member solves {tasks['correct']} whole tasks; with each problem taken from whichever member "
            f"has it right, {tasks['within_reach']} are within reach."
        )
    for member in ensemble["members"]:
        if errors := member["lapses"].get("error"):
            yield f"{member['name']} failed on {errors} of {summary['n']} problems; the others' answers stand."
        if cut_off := member["lapses"].get("truncated"):
            yield f"{cut_off} replies of {member['name']} were cut off."
    if reflection := ensemble["reflection"]:
        yield from _reflection_notes(reflection)
    if ensemble["inner_fallbacks"]:
        yield f"Reflectors within the members fell back on their vote {ensemble['inner_fallbacks']} times."


def _reflection_notes(reflection: Mapping[str, Any]) -> Iterator[str]:
    asked, fallbacks = reflection["asked"], reflection["fallbacks"]
    causes = {"failed requests": reflection["failed_requests"], "replies cut off": reflection["truncated"]}
    why = ", ".join(f"{cause}: {count}" for cause, count in causes.items() if count)
    yield (
        f"The reflector was asked about {asked} problems; {reflection['not_asked']} had no more than one candidate. "
        f"Fallbacks on the vote: {fallbacks}{f' ({why})' if why else ''}; none counts as a right choice."
    )
    if asked > fallbacks:
        yield f"In {reflection['chose_first_shown']} of its {asked - fallbacks} choices it took the first one shown."
    if asked and not reflection["chose_right"]:
        yield "It was never shown a right candidate."

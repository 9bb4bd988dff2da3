"""Has a judge label a run's wrong answers. Its replies are logged as they come, so none is paid for twice."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from causalarc.display import progress_bar
from causalarc.errors import InputError, brief, notices
from causalarc.evaluators.accounts import Accounts
from causalarc.evaluators.folder import held
from causalarc.evaluators.loop import check_costs, work_through
from causalarc.evaluators.records import CALLS, Logged
from causalarc.evaluators.runs import Run
from causalarc.methods.attribution import store
from causalarc.methods.attribution.traces import judge_input_of, sample, settled_label
from causalarc.methods.attribution.verdicts import WORDING, question_for, verdict_in
from causalarc.models.chat import ChatError, Model
from causalarc.models.costs import Price, cost_of, estimate_prompt
from causalarc.models.metered import metered


@dataclass(frozen=True)
class Judging:
    run: Run
    model: Model
    size: int | None = None  # of the sample
    seed: int = 0
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        check_costs(self.prices, self.budget)

    def label(self, workers: int = 1, progress: bool = True) -> int:
        """Label what has no label yet, and return how many still have none."""
        model = metered(self.model)
        failures: list[str] = []

        def ask(one: Logged, usage: Mapping[str, Mapping[str, int]]) -> store.StoredLabel | None:
            try:
                reply = model.chat(question_for(judge_input_of(self.run, one.asked, one.result)))
            except ChatError as error:
                failures.append(str(error))
                return None
            said = {"label": verdict_in(reply), "note": reply.text or "", "usage": dict(usage[model.name])}
            return entries[one.id].model_copy(update=said)

        with held(self.run.path), closing(model):
            heading, entries, wanted = self._plan()
            (self.run.path / store.FOLDER).mkdir(exist_ok=True)
            accounts = Accounts(self.run.path / store.FOLDER / CALLS, (), heading.prices, self.budget, notices.warning)
            done = 0
            labelled = work_through(self._records(wanted), ask, accounts, workers)
            try:
                with progress_bar(progress) as bar:
                    for entry in bar.track(filter(None, labelled), len(wanted), description="Judging"):
                        entries[entry.id], done = entry, done + 1
            finally:
                labelled.close()
                if done or not wanted:  # a judge that never answered must not displace another's labels
                    store.save(self.run, "judged", heading, entries.values())
        if failures:
            notices.warning(f"{len(failures)} requests to the judge failed: {failures[0][:500]}")
        return len(wanted) - done

    def dry_run(self) -> dict[str, Any]:
        """What `label` would ask, were nothing in the cache."""
        heading, _, wanted = self._plan()
        tokens = sum(
            estimate_prompt(question_for(judge_input_of(self.run, one.asked, one.result)))
            for one in self._records(wanted)
        )
        cost = cost_of({self.model.name: {"input_tokens": tokens}}, heading.prices)
        return {"requests": len(wanted), "input_tokens": tokens, "input_cost": cost}

    def _records(self, wanted: set[str]) -> Iterator[Logged]:
        return (record for record in self.run.records() if record.id in wanted)

    def _plan(self) -> tuple[store.Heading, dict[str, store.StoredLabel], set[str]]:
        """The entries of this sample and of earlier ones, and which of them are to be judged."""
        settings = {"name": self.model.name, **self.model.settings(), "wording": WORDING}
        heading = store.Heading.model_validate_json(store.Heading(judge=settings).model_dump_json())
        earlier = None if self.overwrite else store.load(self.run, "judged")
        entries, wanted = store.still_true(self.run, earlier), set()
        if earlier and earlier.heading.judge != heading.judge:
            if any(entry.label for entry in entries.values()):
                before, now = earlier.heading.judge, heading.judge
                name = next(name for name in (*before, *now) if before.get(name) != now.get(name))
                raise InputError(
                    f"{store.path_of(self.run, 'judged')}: it already exists, and that judge differs in its {name} "
                    f"({brief(before.get(name))}, not {brief(now.get(name))}); pass --overwrite"
                )
            entries = {}
        heading.prices = {**(earlier.heading.prices if earlier else {}), **self.prices}
        for asked, result in sample(self.run, self.size, self.seed):
            new = store.StoredLabel(id=asked.id, key=store.key_of(asked, result), by=self.model.name)
            if entries.setdefault(asked.id, new).label is None and settled_label(self.run, asked, result) is None:
                wanted.add(asked.id)
        return heading, entries, wanted

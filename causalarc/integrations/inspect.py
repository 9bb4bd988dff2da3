"""Tasks for Inspect: `inspect eval causalarc/ladder`, one for each other suite, and `causalarc/source`.

Inspect imports this module whenever it loads its extensions, so the rest of the package waits until a task is made.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from anyio import to_thread
from inspect_ai import Epochs, Task, task
from inspect_ai.scorer import CORRECT, INCORRECT, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState, generate

from causalarc.errors import InputError, brief
from causalarc.generators.suites import SUITES, Suite
from causalarc.version import __version__

Names = str | list[str] | None

_TASKS = 100


@metric
def per_rung() -> Metric:
    """Accuracy in all and at each rung, with clustered errors, beside the ceilings and the best shortcuts."""

    def compute(scores: list[SampleScore]) -> dict[str, Any]:
        from causalarc.integrations.inspect_metrics import metrics_of

        return metrics_of(scores)

    return compute


@scorer(metrics=[per_rung()])
def verdict(no_sandbox: bool = False) -> Scorer:
    """The evaluator's own verdict. A reply that was cut off or refused is wrong, whatever it holds."""
    from causalarc.evaluators.answer_keys import AnswerKey, shared_runner
    from causalarc.integrations.inspect_conversations import REPLIES, ending_of

    async def judged(about: dict[str, Any], ending: dict[str, Any]) -> Score:
        if "reply" not in ending:
            failure = "error" if ending else "missing"
            return Score(value=INCORRECT, explanation=ending.get("error", failure), metadata={"verdict": failure})
        key, runner = AnswerKey.read(about["answer_key"]), shared_runner(unconfined=no_sandbox)
        # A program may run for seconds, and must not hold up the other samples.
        found = await to_thread.run_sync(key.judge, ending["reply"], ending["lapse"], runner)
        return Score(
            value=CORRECT if found.verdict == "correct" else INCORRECT,
            answer=None if found.value is None else str(found.value),
            explanation=found.findings.get("failure", found.verdict),
            metadata={**found.findings, "verdict": found.verdict, "score": found.points},
        )

    async def score(state: TaskState, target: Target) -> Score:
        last, replies = ending_of(state.output, state), state.store.get(REPLIES)
        parts = {
            name: await judged(about, last if replies is None else replies.get(name, {}))
            for name, about in state.metadata.get("parts", {"": state.metadata}).items()
        }
        return parts.get("") or Score(
            value={name: part.as_str() for name, part in parts.items()},
            explanation="; ".join(f"{name}: {part.explanation}" for name, part in parts.items()),
            metadata={name: {**(part.metadata or {}), "answer": part.answer} for name, part in parts.items()},
        )

    return score


def _task(load: Callable[[], Any], name: str, attempts: int, no_sandbox: bool, **prompts: Any) -> Task:
    from causalarc.evaluators.answer_keys import shared_runner
    from causalarc.integrations.inspect_conversations import conducting
    from causalarc.integrations.inspect_samples import dataset_of
    from causalarc.prompts.cases import Composer

    if type(attempts) is not int or attempts < 1:
        raise InputError(f"attempts must be a whole number of at least 1, not {brief(attempts)}")
    composer = Composer(**{option: value for option, value in prompts.items() if value is not None})
    dataset, fingerprint, conversations = dataset_of(composer.cases(load(), name), name, attempts)
    if composer.runs_programs:
        shared_runner(unconfined=no_sandbox).start()  # before anything is paid for
    return Task(
        dataset=dataset,
        solver=conducting(conversations) if conversations else generate(),
        scorer=verdict(no_sandbox),
        epochs=Epochs(attempts, "max") if attempts > 1 else None,
        score_on_error=True,  # a failed request stays in the denominator
        version=__version__,
        metadata={"fingerprint": fingerprint},
    )


def _register(suite: Suite) -> None:
    @task(name=suite.name)
    def suite_task(
        n: int = suite.size or _TASKS,
        seed: int = 0,
        options: dict[str, Any] | None = None,
        settings: Names = None,
        demos: Names = None,
        pairs: int | None = None,
        images: bool = False,
        attempts: int = 1,
        no_sandbox: bool = False,
        setting_options: dict[str, Any] | None = None,
    ) -> Task:
        """The tasks that `causalarc generate` makes, asked as `causalarc evaluate` asks them."""
        from causalarc import api

        load = partial(api.generate, suite.name, n=n, seed=seed, options=options)
        prompts = {"settings": settings, "demos": demos, "pairs": pairs, "images": images}
        return _task(load, suite.name, attempts, no_sandbox, setting_options=setting_options, **prompts)


for _suite in SUITES.values():
    _register(_suite)


@task
def source(
    path: str,
    n: int | None = None,
    splits: Names = None,
    settings: Names = None,
    demos: Names = None,
    pairs: int | None = None,
    images: bool = False,
    attempts: int = 1,
    no_sandbox: bool = False,
    setting_options: dict[str, Any] | None = None,
) -> Task:
    """The first `n` tasks, or all, of any file or folder that causalarc reads."""
    from causalarc.datasets.sources import Source

    prompts = {"settings": settings, "demos": demos, "pairs": pairs, "images": images, "limit": n, "splits": splits}
    return _task(
        partial(Source, str(path)), str(path), attempts, no_sandbox, setting_options=setting_options, **prompts
    )

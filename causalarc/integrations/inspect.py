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
_GIVE_NO_STOP_REASON = "hf", "nnterp", "transformer_lens"  # providers that run in this process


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
    from causalarc.models.chat import ChatError
    from causalarc.models.outcomes import stop_reason

    async def score(state: TaskState, target: Target) -> Score:
        if not state.output.choices:
            return Score(value=INCORRECT, explanation="missing", metadata={"verdict": "missing"})
        try:
            # To Inspect, `model_length` is a prompt that was too long, and the text is then the server's complaint.
            if state.output.error or state.output.stop_reason == "model_length":
                raise ChatError(state.output.error or "the prompt is too long for the model")
            silent = state.output.stop_reason == "unknown" and state.model.api in _GIVE_NO_STOP_REASON
            stopped = None if silent else stop_reason(state.output.stop_reason)
        except ChatError as error:
            return Score(value=INCORRECT, explanation=str(error), metadata={"verdict": "error"})
        key, runner = AnswerKey.read(state.metadata["answer_key"]), shared_runner(unconfined=no_sandbox)
        # A program may run for seconds, and must not hold up the other samples.
        judged = await to_thread.run_sync(key.judge, state.output.completion, stopped, runner)
        return Score(
            value=CORRECT if judged.verdict == "correct" else INCORRECT,
            answer=None if judged.value is None else str(judged.value),
            explanation=judged.findings.get("failure", judged.verdict),
            metadata={"verdict": judged.verdict, **judged.findings},
        )

    return score


def _task(load: Callable[[], Any], name: str, attempts: int, no_sandbox: bool, **prompts: Any) -> Task:
    from causalarc.evaluators.answer_keys import shared_runner
    from causalarc.integrations.inspect_samples import dataset_of
    from causalarc.prompts.cases import Composer

    if type(attempts) is not int or attempts < 1:
        raise InputError(f"attempts must be a whole number of at least 1, not {brief(attempts)}")
    composer = Composer(**{option: value for option, value in prompts.items() if value is not None})
    dataset, fingerprint = dataset_of(composer.cases(load(), name), name, attempts)
    if composer.runs_programs:
        shared_runner(unconfined=no_sandbox).start()  # before anything is paid for
    return Task(
        dataset=dataset,
        solver=generate(),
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
    ) -> Task:
        """The tasks that `causalarc generate` makes, asked as `causalarc evaluate` asks them."""
        from causalarc import api

        load = partial(api.generate, suite.name, n=n, seed=seed, options=options)
        return _task(load, suite.name, attempts, no_sandbox, settings=settings, demos=demos, pairs=pairs, images=images)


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
) -> Task:
    """The first `n` tasks, or all, of any file or folder that causalarc reads."""
    from causalarc.datasets.sources import Source

    prompts = {"settings": settings, "demos": demos, "pairs": pairs, "images": images, "limit": n, "splits": splits}
    return _task(partial(Source, str(path)), str(path), attempts, no_sandbox, **prompts)

"""Our problems as Inspect's samples."""

from collections.abc import Iterable
from pathlib import Path

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, Content, ContentImage, ContentText

from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.evaluators.records import ProblemResult
from causalarc.evaluators.rows import row_of
from causalarc.problems.problem import Message
from causalarc.prompts.cases import Case
from causalarc.tasks.content import Fingerprint


def dataset_of(cases: Iterable[Case], name: str, attempts: int) -> tuple[MemoryDataset, str]:
    """With the fingerprint that a run on the same tasks has."""
    samples, fingerprint, task = [], Fingerprint(), None
    for case in cases:
        if case.task is not task:
            fingerprint.add(task := case.task)
        samples.append(_sample(case, attempts))
    return MemoryDataset(samples, Path(name).name), str(fingerprint)


def _sample(case: Case, attempts: int) -> Sample:
    key = AnswerKey.of(case, with_grids=False)
    row = row_of(key.asked, ProblemResult(id=case.id, verdict="missing"))
    metadata = {
        **row.labels,
        "task_id": row.task,
        "rung": row.column,
        "cluster": " ".join(row.cluster),
        "apart": row.apart,
        # Each further attempt is another guess.
        "ceiling": row.ceiling_with(attempts),
        "shortcuts": dict(row.shortcuts),
        "attempts": attempts,
        "answer_key": key.model_dump_json(),
    }
    # The model answer of `ps` is a table of the graded inputs, which would only mislead a reader of the log.
    target = "" if key.question_type.unteachable or case.question.unteachable else case.question.answer or ""
    return Sample(
        [_message(message) for message in case.problem.messages], target=target, id=case.id, metadata=metadata
    )


def _message(message: Message) -> ChatMessage:
    content: str | list[Content] = message["content"]
    if not isinstance(content, str):
        content = [
            ContentText(text=part["text"]) if part["type"] == "text" else ContentImage(image=part["image_url"]["url"])
            for part in message["content"]
        ]
    return ChatMessageSystem(content=content) if message["role"] == "system" else ChatMessageUser(content=content)

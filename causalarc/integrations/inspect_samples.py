"""Our problems as Inspect's samples."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
)

from causalarc.errors import InputError
from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.evaluators.records import ProblemResult
from causalarc.evaluators.rows import row_of
from causalarc.problems.problem import Message
from causalarc.prompts.cases import Case
from causalarc.tasks.content import Fingerprint


def dataset_of(cases: Iterable[Case], name: str, attempts: int) -> tuple[MemoryDataset, str, dict[str, Case]]:
    """With the fingerprint that a run on the same tasks has, and the cases that are conversations, by their ids."""
    samples, fingerprint, task, conversations = [], Fingerprint(), None, {}
    for case in cases:
        if case.task is not task:
            fingerprint.add(task := case.task)
        if case.question_type.interactive:
            if attempts > 1:  # an epoch would bring new evidence, which an attempt does not
                raise InputError(f"the setting {case.problem.setting} takes no attempts here; --epochs averages")
            conversations[case.id] = case
        samples.append(_sample(case, attempts))
    return MemoryDataset(samples, Path(name).name), str(fingerprint), conversations


def _sample(case: Case, attempts: int) -> Sample:
    """Each part of a question is judged and counted by itself, as in a run."""
    about = {name: _about(AnswerKey.of_part(part, case), attempts) for name, part in case.parts().items()}
    metadata = {"task_id": case.task.id, "parts": about} if case.question.parts else about[""]
    # The model answer of `ps` is a table of the graded inputs, which would only mislead a reader of the log.
    target = "" if case.question_type.unteachable or case.question.unteachable else case.question.answer or ""
    return Sample(list(map(chat_message, case.problem.messages)), target=target, id=case.id, metadata=metadata)


def _about(key: AnswerKey, attempts: int) -> dict[str, Any]:
    row = row_of(key.asked, ProblemResult(id=key.asked.id, verdict="missing"))
    return {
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


def chat_message(message: Message) -> ChatMessage:
    content: str | list[Content] = message["content"]
    if not isinstance(content, str):
        content = [
            ContentText(text=part["text"]) if part["type"] == "text" else ContentImage(image=part["image_url"]["url"])
            for part in message["content"]
        ]
    if message["role"] == "assistant":
        return ChatMessageAssistant(content=content)
    return ChatMessageSystem(content=content) if message["role"] == "system" else ChatMessageUser(content=content)

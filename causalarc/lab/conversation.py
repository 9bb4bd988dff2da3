"""A model at work in a lab: by tool calls where it has them, and else in plain text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import orjson

from causalarc.lab import protocol
from causalarc.lab.bench import Apparatus, Terms
from causalarc.models.call_log import current_log
from causalarc.models.chat import ChatError, Message, Model, NoToolsError, Reply, ToolCall, said_back
from causalarc.models.metered import request_key
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.solving import Attempt, Solution

_UNFINISHED = {"truncated": "Your reply was cut off at the limit of tokens.", "refused": "Your reply was withheld."}


def experiment(model: Model, lab: Apparatus, briefing: Sequence[Message], channel: protocol.Channel) -> Solution:
    """The same replies give the same requests, so a run that resumes finds each turn in its log.

    The solution has an attempt only if replies that were never finished closed the lab: it holds their lapse.
    """
    log = current_log()
    plain = _offering(briefing, []) if model.carries_turns else list(briefing)
    begun_in_text = log.recall(request_key(model, plain, log.first_draw)) is not None
    try:
        if channel == "tools" and lab.left and model.carries_turns and not begun_in_text:
            try:
                return _converse(model, lab, _offering(briefing, protocol.tools(lab.terms)))
            except NoToolsError:
                pass
        return _converse(model, lab, plain)
    except ChatError as error:
        return Solution(error=str(error))


def _offering(messages: Sequence[Message], tools: list[dict[str, Any]]) -> list[Message]:
    return [*messages[:-1], {**messages[-1], "tools": tools}]


def _converse(model: Model, lab: Apparatus, messages: list[Message]) -> Solution:
    log, by_tools, replies = current_log(), bool(messages[-1].get("tools")), list[Reply]()
    before = None
    while left := lab.left:
        usual = _usual_reply(lab.terms, by_tools, was_refused=left == before)
        log.expect(usual, further=protocol.SPARE_TURNS - 1 if left == 1 else 0)
        reply = model.chat(messages)
        if not (reply.lapse or reply.tool_calls) and finished_part(reply.text or "") is None:
            reply = replace(reply, lapse="truncated")  # it ends inside its reasoning
        replies.append(reply)
        said, before = said_back(reply, len(messages)), left
        if reply.lapse:
            answers = [{"role": "user", "content": lab.forfeit(_UNFINISHED.get(reply.lapse, ""))}]
        elif reply.tool_calls:
            answers = [
                {"role": "tool", "tool_call_id": sent["id"], "content": lab.call(call.name, call.arguments)}
                for call, sent in zip(reply.tool_calls, said["tool_calls"], strict=True)
            ]
        else:
            answers = [{"role": "user", "content": lab.say(reply.text or "")}]
        messages = [*messages, said, *answers]
    finished = [reply for reply in replies if not reply.lapse]
    reasoned = [reply for reply in finished if reply.reasoning or reply.usage.get("reasoning_tokens")]
    evidence = {
        "actions": "tools" if any(reply.tool_calls for reply in replies) else "text",
        "turns": len(replies),
        "unfinished_turns": len(replies) - len(finished),
        "reasoning_sent_back": all(reply.carried for reply in reasoned) if reasoned else None,
    }
    lapse = next((reply.lapse for reply in replies if reply.lapse), None) if lab.was_shut_out else None
    return Solution([Attempt(lapse=lapse)] if lapse else [], evidence=evidence, conversation=messages)


def _usual_reply(terms: Terms, by_tools: bool, was_refused: bool) -> Reply:
    """What a dry run supposes: an experiment that sets every control."""
    do = {} if was_refused or terms.up_to == "L1" else {name: min(own) for name, own in terms.controls.items()}
    name = "intervene" if do else "observe"
    if by_tools:
        return Reply(None, tool_calls=(ToolCall(name, orjson.dumps({"do": do} if do else {}).decode()),))
    return Reply(" ".join(["ACTION:", name, *(f"{control}={number}" for control, number in do.items())]))

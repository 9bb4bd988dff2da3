"""Has Inspect's model take part in a setting that is a conversation, such as the lab.

The evaluator conducts it, so the model is sent just what `evaluate` would send.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from anyio import CapacityLimiter, from_thread, to_thread
from anyio.lowlevel import checkpoint
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ModelOutput, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from causalarc.evaluators.evaluator import behind_the_wall
from causalarc.integrations.inspect_samples import chat_message
from causalarc.models.chat import ChatError, Message, Model, Reply, ToolCall
from causalarc.models.outcomes import stop_reason
from causalarc.problems.solving import Solution
from causalarc.prompts.cases import Case
from causalarc.solvers.model import ModelSolver

REPLIES = "causalarc_replies"  # in a sample's store: how each part was answered
_GIVE_NO_STOP_REASON = "hf", "nnterp", "transformer_lens"  # providers that run in this process


def ending_of(output: ModelOutput, state: TaskState) -> dict[str, Any]:
    """Its `reply` and `lapse`, or its `error`; empty if there was none."""
    if not output.choices:
        return {}
    try:
        # To Inspect, `model_length` is a prompt that was too long, and the text is then the server's complaint.
        if output.error or output.stop_reason == "model_length":
            raise ChatError(output.error or "the prompt is too long for the model")
        silent = output.stop_reason == "unknown" and state.model.api in _GIVE_NO_STOP_REASON
        return {"reply": output.completion, "lapse": None if silent else stop_reason(output.stop_reason)}
    except ChatError as error:
        return {"error": str(error)}


def conducting(conversations: Mapping[str, Case]) -> Solver:
    """The cases stay out of the solver's arguments, which Inspect would write to its log."""

    @solver
    def converse() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            if (case := conversations.get(str(state.sample_id))) is None:
                return await generate(state)
            model = InspectModel(state)
            state.store.set(REPLIES, {})  # if it is broken off, its last turn must not pass for the answers
            # A thread of its own, since the shared ones are few and this one mostly waits.
            respond = behind_the_wall(ModelSolver(model)).respond
            whole = await to_thread.run_sync(respond, case, 1, limiter=CapacityLimiter(1))
            state.store.set(REPLIES, {name: _ending(whole.parts.get(name, whole)) for name in case.parts()})
            await checkpoint()  # a time limit or Ctrl-C cancels the request, and is no fault
            if model.fault:
                raise model.fault
            return state

        return solve

    return converse()


def _ending(solution: Solution) -> dict[str, Any]:
    for attempt in solution.attempts:
        return {"reply": attempt.reply, "lapse": None if attempt.lapse == "unreadable" else attempt.lapse}
    return {"error": solution.error} if solution.error else {}


class InspectModel(Model):
    """The model of one sample, for a worker thread. The sample's messages follow its latest request."""

    carries_turns = True

    def __init__(self, state: TaskState) -> None:
        self.name, self._state = str(state.model), state
        self._said: list[ChatMessageAssistant] = []
        self.fault: Exception | None = None  # such as a limit, which is Inspect's to handle

    def chat(self, messages: Sequence[Message], attempt: int = 0) -> Reply:
        try:
            output = None if self.fault else from_thread.run(self._generate, messages)
        except Exception as fault:
            output, self.fault = None, fault
        if output is None:
            raise ChatError(str(self.fault))
        if "reply" not in (ending := ending_of(output, self._state)):
            raise ChatError(ending.get("error", "the model gave no reply"))
        self._said.append(output.message)
        calls = tuple(
            ToolCall(call.function, call.parse_error or json.dumps(call.arguments), call.id)
            for call in output.message.tool_calls or ()
        )
        return Reply(ending["reply"], ending["lapse"], tool_calls=calls, carried={"turn": len(self._said) - 1})

    async def _generate(self, messages: Sequence[Message]) -> ModelOutput:
        asked = {name: message[name] for message in messages for name in ("tools", "tool_choice") if name in message}
        tools = [ToolInfo.model_validate(tool) for tool in asked.get("tools", ())]
        sent = self._converted(messages)
        output = await get_model().generate(sent, tools, asked.get("tool_choice"))
        self._state.output, self._state.messages = output, [*sent, *(choice.message for choice in output.choices[:1])]
        return output

    def _converted(self, messages: Sequence[Message]) -> list[ChatMessage]:
        converted: list[ChatMessage] = []
        tool_of: dict[str, str] = {}
        for message in messages:
            tool_of |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls", ())}
            if "turn" in message:  # as it came, with its reasoning
                converted.append(self._said[message["turn"]])
            elif call_id := message.get("tool_call_id"):
                converted.append(
                    ChatMessageTool(content=message["content"], tool_call_id=call_id, function=tool_of[call_id])
                )
            else:
                converted.append(chat_message(message))
        return converted

"""Parts a model's reasoning, and the tokens of its chat format, from what it finally says."""

import re

_NAME = r"(?:\w{1,16}:)?(?:think|thinking|thought|reasoning|scratchpad)"
# With its special tokens dropped, gpt-oss leaves the names of its channels stuck to the text.
_BARE_ANALYSIS = r"(?-i:\A\s*+analysis(?=[A-Z\d\[])|assistantanalysis)"
_BARE_FINAL = r"(?-i:\A\s*+final(?!ly|i[sz]|[\s_:])|assistantfinal)"
_MARK = re.compile(
    rf"[<\u25c1\[](?P<slash>/)?(?P<tag>(?<!\[)(?<!\[/){_NAME}|(?-i:THINK))[>\u25b7\]]"  # some models write triangles
    rf"|(?P<open><\|channel\|>analysis|<\|channel>thought|<\|(?:begin_of_thought|start_thinking)\|>|{_BARE_ANALYSIS})"
    rf"|<\|channel\|>final|<channel\|>|<\|(?:end_of_thought|end_thinking)\|>|{_BARE_FINAL}",
    re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(
    r"<\|start\|>assistant|<[|\uff5c][\w\u2581]{1,40}+[|\uff5c]>"
    r"|<(?:end_of_turn|turn\||/s|(?:seed:)?eos|pad|/assistant)>|\[EOS\]"
)


def finished_part(reply: str) -> str | None:
    """The reply without its reasoning; None if it ends in the middle of that."""
    said: list[str] = []
    position, inside = 0, None
    for mark in _MARK.finditer(reply):
        name = (mark["tag"] or "channel").lower()
        if mark["open"] or (mark["tag"] and not mark["slash"]):
            if inside is None:
                said.append(reply[position : mark.start()])
                inside = name
        elif inside is None:  # the opening tag was in the prompt
            said, position = [], mark.end()
        elif name in (inside, "channel"):
            inside, position = None, mark.end()
    return None if inside else _SPECIAL_TOKEN.sub("\n", "\n".join([*said, reply[position:]]))

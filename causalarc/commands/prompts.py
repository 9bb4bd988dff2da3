from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from causalarc.commands import model_options, options
from causalarc.commands.model_options import ModelOptions
from causalarc.commands.output import notice, progress
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.evaluators.accounts import first_draw
from causalarc.evaluators.replies import attempt_id
from causalarc.files import atomic_write, json_line
from causalarc.models.chat import Sampling
from causalarc.models.protocols import MOST_BATCH_BYTES, MOST_BATCH_REQUESTS, protocol_named
from causalarc.prompts.cases import Case, Composer


@click.command("prompts")
@options.source
@options.prompts
@click.option("--batch", "as_batch", is_flag=True, help="Write an OpenAI batch file of requests. Needs --model.")
@click.option("--model", metavar="NAME", help="The model that the batch asks.")
@model_options.request
@model_options.attempts
@click.option("-o", "--out", type=options.PATH, metavar="FILE.jsonl", required=True, help="The file to write.")
@options.overwrite
def command(
    source: Path, as_batch: bool, model: str | None, attempts: int, out: Path, overwrite: bool, **given: Any
) -> None:
    """Write each problem's messages and answer. Send a model the messages, and give its replies to `score`."""
    chosen = ModelOptions.take(given)
    if as_batch != bool(model):
        raise InputError("--batch and --model go together")
    cases = Composer(**given).cases(Source(source), str(source))
    if model:
        rows = _requests(cases, model, chosen, attempts)
    else:
        chosen.refuse("--batch")
        rows = (
            case.row() | {"id": attempt_id(case.prompt_id, attempt)} for case in cases for attempt in range(attempts)
        )
    counts: dict[Path, int] = {}
    with ExitStack() as files, progress("Writing") as advance:
        for path, line in _placed(map(json_line, rows), out, split=as_batch):
            if path not in counts:
                options.refuse_same(path, source)
                file = files.enter_context(atomic_write(path, overwrite))
            file.write(line)
            counts[path] = counts.get(path, 0) + 1
            advance()
    for path, count in counts.items():
        notice(f"Wrote {count} {'requests' if as_batch else 'prompts'} to {path}")


def _requests(cases: Iterable[Case], model: str, chosen: ModelOptions, attempts: int) -> Iterator[dict[str, Any]]:
    protocol, sampling = protocol_named(chosen.api or "chat"), Sampling(**chosen.sampling())
    for case in cases:
        for attempt in range(attempts):
            body = protocol.body(model, case.problem.messages, sampling, first_draw(case.id) + attempt)
            yield protocol.batch_row(attempt_id(case.prompt_id, attempt), body)


def _placed(lines: Iterable[bytes], out: Path, split: bool) -> Iterator[tuple[Path, bytes]]:
    """Each line with its file. A batch that outgrows one goes on in NAME-2.jsonl, and so on."""
    path, part, count, size = out, 1, 0, 0
    for line in lines:
        if split and count and (count == MOST_BATCH_REQUESTS or size + len(line) > MOST_BATCH_BYTES):
            part, count, size = part + 1, 0, 0
            path = out.with_stem(f"{out.stem}-{part}")
        count, size = count + 1, size + len(line)
        yield path, line

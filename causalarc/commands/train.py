import time
from pathlib import Path
from typing import Any

import click
from rich.progress import Progress

from causalarc.commands import augment, options
from causalarc.commands.output import notice, print_json
from causalarc.datasets.sources import Source
from causalarc.display import progress_bar
from causalarc.training.finetuning import FineTuning, Observer, is_first_process
from causalarc.training.recipes import PRESETS, recipe_of

_QUIET_SECONDS = 30  # between lines, where there is no terminal for a bar


@click.command("train")
@options.source
@options.prompts
@options.traces
@augment.optional
@click.option("--model", metavar="NAME", required=True, help="A name on the Hugging Face Hub, or a folder.")
@click.option("--preset", metavar="NAME", default="qlora", show_default=True, help=f"One of {', '.join(PRESETS)}.")
@click.option(
    "--set", "chosen", metavar="KEY=VALUE", multiple=True, callback=options.parse_settings,
    help="A training option: epochs, steps, learning_rate, rank, batch_size, max_length, and others. Repeatable.",
)  # fmt: skip
@click.option("--eval", "held_out", type=options.PATH, metavar="SOURCE", help="Tasks to take a held-out loss on.")
@click.option("-o", "--out", type=options.PATH, metavar="DIR", required=True, help="The folder for the adapter.")
@options.overwrite
@options.as_json
def command(
    source: Path, model: str, preset: str, chosen: dict[str, Any], held_out: Path | None, out: Path, **given: Any
) -> None:
    """Fine-tune a model on the tasks in SOURCE, and write a PEFT adapter for `evaluate --model hf:DIR`.

    The same command resumes a training that was stopped. For several GPUs, start it with
    `accelerate launch -m causalarc`.
    """
    recipe, composer = recipe_of(preset, chosen), options.take_composer(given)
    tasks, tested, augmentation = Source(source), Source(held_out) if held_out else None, augment.take(given)
    tuning = FineTuning(tasks, str(source), model, composer, recipe, augmentation, tested, traces=given["traces"])
    if not is_first_process():
        tuning.run(out, given["overwrite"])
        return
    with progress_bar() as bar:
        tuning.observer = _TrainingProgress(bar)
        training = tuning.run(out, given["overwrite"])
    if given["as_json"]:
        print_json(training.model_dump(mode="json"))
    else:
        click.echo(f"The loss ended at {training.loss:.4f}, after step {training.step:,}. The adapter is in {out}")


class _TrainingProgress(Observer):
    def __init__(self, bar: Progress) -> None:
        self._bar, self._said = bar, 0.0
        self._job = bar.add_task("Preparing", total=None)
        self._losses: list[float] = []

    def notice(self, text: str) -> None:
        notice(text)

    stage = notice

    def step(self, row: dict[str, Any], steps: int) -> None:
        self._bar.update(self._job, total=steps, completed=row["step"], description=f"Training, loss {row['loss']:.4f}")
        self._losses.append(row["loss"])
        if "held_out_loss" in row or (self._bar.disable and time.monotonic() - self._said >= _QUIET_SECONDS):
            tested = f", held out {row['held_out_loss']:.4f}" if "held_out_loss" in row else ""
            notice(f"Step {row['step']:,} of {steps:,}: loss {sum(self._losses) / len(self._losses):.4f}{tested}")
            self._said, self._losses = time.monotonic(), []

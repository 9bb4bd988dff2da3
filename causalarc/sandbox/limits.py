"""What one program may use."""

from dataclasses import dataclass, replace

from causalarc.errors import InputError, brief

_DAY = 86_400


@dataclass(frozen=True)
class Limits:
    """What a program may use. Each limit covers one run: loading the program, and calling it on all of its grids."""

    cpu_seconds: float = 10.0
    wall_seconds: float = 30.0
    """Ends a program that waits. The time that a confined program queues for a core does not count."""
    memory_mb: int = 1024
    """Address space, on top of what Python and the preloaded libraries take."""
    output_kb: int = 64
    """The most for each result as JSON, and for all printed text together. Further text is dropped."""

    def __post_init__(self) -> None:
        _check("cpu_seconds", self.cpu_seconds, (int, float), 0.1, _DAY)
        _check("wall_seconds", self.wall_seconds, (int, float), 0.1, _DAY)
        # The floors leave room for any legal grid, so that no limit alone can fail every program.
        _check("memory_mb", self.memory_mb, (int,), 32, 2**20)
        _check("output_kb", self.output_kb, (int,), 4, 2**16)

    def with_cpu(self, seconds: float) -> "Limits":
        """With a wall-clock limit to match, which leaves room for a busy machine."""
        checked = replace(self, cpu_seconds=seconds)
        return replace(checked, wall_seconds=min(_DAY, max(10.0, 3.0 * seconds)))


def _check(name: str, value: float, types: tuple[type, ...], least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, types) or not least <= value <= most:
        what = "a number" if float in types else "an integer"
        raise InputError(f"{name} must be {what} from {least} to {most}, not {brief(value)}")

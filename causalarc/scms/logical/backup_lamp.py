from typing import Any

import numpy as np

from causalarc.grids.batch import look_up
from causalarc.scms import Array, Change, Choice, Color, Pick, Vector, exogenous, mechanism, offer, rule
from causalarc.scms.layout import (
    BLUE,
    GREEN,
    LAMP_COLORS,
    RED,
    Gauged,
    bar,
    copy_of_signal,
    in_band,
    select,
    set_each,
    spaced,
)

_LAMPS = ("first_lamp", "second_lamp", "third_lamp", "fourth_lamp")
_OFF = 0
_LAMP = Color((_OFF, *LAMP_COLORS))


class BackupLamp(Gauged):
    """A square takes the colour of one of four lamps, or else, if that lamp is off, the colour of its backup.

    Pre-emption: the backup is a cause only when the primary fails, which it never does when left alone.
    """

    theme = "logical"
    figure = (3, 3)
    lab_budget = 5

    primary = rule(Choice(range(4)))
    # Counted round from the primary. The rivals fall back on the signal, or on a fixed colour.
    backup = rule(Choice(("next", "opposite", "previous", "signal", "blue", "red", "green"), (1, 1, 1, 0, 0, 0, 0)))

    signal = exogenous(Color(LAMP_COLORS))
    first_lamp = copy_of_signal(_LAMP, in_band("the 1st lamp"), visible=False)
    second_lamp = copy_of_signal(_LAMP, in_band("the 2nd lamp"), visible=False)
    third_lamp = copy_of_signal(_LAMP, in_band("the 3rd lamp"), visible=False)
    fourth_lamp = copy_of_signal(_LAMP, in_band("the 4th lamp"), visible=False)

    @mechanism(Vector(_LAMP, 4), visible=True)
    def lamps(self, first_lamp: Array, second_lamp: Array, third_lamp: Array, fourth_lamp: Array) -> Array:
        return np.column_stack([first_lamp, second_lamp, third_lamp, fourth_lamp])

    @mechanism(Color(LAMP_COLORS))
    def winner(self, primary: Array, backup: Array, signal: Array, lamps: Array) -> Array:
        lead, *others = look_up(lamps, (primary[:, None] + np.arange(4)) % 4).T
        fixed = {name: np.full_like(signal, ink) for name, ink in (("blue", BLUE), ("red", RED), ("green", GREEN))}
        spare = select(backup, next=others[0], opposite=others[1], previous=others[2], signal=signal, **fixed)
        return np.where(lead != _OFF, lead, np.where(spare != _OFF, spare, signal))

    @mechanism
    def input(self, lamps: Array, gauge: Array, stone: Array, specks: Array) -> Array:
        return self.picture(spaced(*lamps.T), bar(gauge), stone, specks)

    @mechanism
    def output(self, winner: Array, strength: Array, stone: Array) -> Array:
        square = np.indices(self.figure).max(0) < strength[:, None, None]
        return self.placed(square * winner[:, None, None], stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return {"lamps": grid[0, :7:2], **self.read_rest(grid)}

    @offer
    def set_all_lamps(self, pick: Pick) -> list[Change]:
        return set_each(_LAMPS, pick.several((_OFF, *LAMP_COLORS), 4))

from functools import cache

import orjson

from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import make_plan


def records(n, suite=None, worlds=(), seed=0, **options):
    return [orjson.loads(line) for line in stream_lines(make_plan(suite, worlds, seed, options), range(n))]


@cache
def suite_records(suite):
    """Twelve tasks of each of the paper's worlds. They are shared between tests, so do not change them."""
    return records(240, suite, counterfactuals=2)


def rows(text):
    """A grid from one digit for each cell, with a slash between rows."""
    return [[int(digit) for digit in row] for row in text.split("/")]

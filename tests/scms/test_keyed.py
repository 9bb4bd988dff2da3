from collections import Counter
from hashlib import blake2b
from itertools import permutations

import numpy as np
import pytest

from causalarc.scms.keyed import NothingToPickError, Pick, Rng, key_of, splitmix, subkeys

# The first outputs of Vigna's splitmix64.c for two seeds.
REFERENCE = {
    0: [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F],
    1234567: [
        6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431, 16408922859458223821,
    ],
}  # fmt: skip
DRAWS = 12_000


def rng():
    return Rng(subkeys(key_of("test"), np.arange(DRAWS)))


def assert_shares(draws, expected):
    """Within four standard errors; the draws are seeded, so this cannot flake."""
    counts = Counter(draws)
    assert counts.keys() == expected.keys()
    for value, share in expected.items():
        assert abs(counts[value] / len(draws) - share) < 4 * (share * (1 - share) / len(draws)) ** 0.5, value


@pytest.mark.parametrize(("seed", "outputs"), REFERENCE.items())
def test_both_streams_are_splitmix64(seed, outputs):
    assert splitmix(np.array([seed], np.uint64), np.arange(len(outputs))).tolist() == outputs
    pick = Pick(seed)
    assert [pick.between(0, 2**64 - 1) for _ in outputs] == outputs


def test_a_key_is_the_hash_of_its_parts_as_json():
    digest = blake2b(b'["a",1,{"x":2,"y":3}]', digest_size=8).hexdigest()
    assert key_of("a", 1, {"y": 3, "x": 2}) == int(digest, 16)


def test_seeds_indices_and_names_never_share_a_key():
    tasks = np.concatenate([subkeys(key_of("suite", seed), np.arange(2000)) for seed in range(10)])
    keys = np.concatenate([tasks, *(subkeys(tasks, name) for name in ("a", "b", 0, 1))])
    assert len(set(keys.tolist())) == 100_000


def test_a_unit_draws_the_same_in_any_batch():
    keys = subkeys(7, np.arange(5))
    assert Rng(keys[3:4]).uniform((2, 3)).tolist() == Rng(keys).uniform((2, 3))[3:4].tolist()


def test_calls_cells_and_neighbouring_units_are_uncorrelated():
    stream = rng()
    first, second = stream.uniform(2), stream.uniform(2)
    correlations = np.corrcoef([*first.T, *second.T, np.roll(first[:, 0], 1)])
    assert np.abs(correlations - np.eye(5)).max() < 4 / DRAWS**0.5


def test_batched_distributions():
    assert_shares((rng().uniform() * 4 // 1).tolist(), dict.fromkeys(range(4), 1 / 4))
    assert_shares(rng().chance(0.2).tolist(), {True: 0.2, False: 0.8})
    assert_shares(rng().integers(-1, 1).tolist(), dict.fromkeys((-1, 0, 1), 1 / 3))
    assert_shares(rng().choice(["a", "b"]).tolist(), {"a": 0.5, "b": 0.5})
    assert_shares(rng().choice(range(5), weights=[0, 1, 0, 3, 0]).tolist(), {1: 0.25, 3: 0.75})
    assert_shares(list(map(tuple, rng().distinct([4, 5, 6], 2))), dict.fromkeys(permutations([4, 5, 6], 2), 1 / 6))


def test_picked_distributions():
    pick, allowed = Pick(1), np.array([[False, False, True], [True, False, False]])
    assert_shares([pick.between(2, 4) for _ in range(3000)], dict.fromkeys((2, 3, 4), 1 / 3))
    assert_shares([pick.fraction() < 0.1 for _ in range(3000)], {True: 0.1, False: 0.9})
    assert_shares([tuple(pick.several("abc", 2)) for _ in range(3000)], dict.fromkeys(permutations("abc", 2), 1 / 6))
    assert_shares([pick.cell(allowed) for _ in range(1000)], {(0, 2): 0.5, (1, 0): 0.5})
    with pytest.raises(NothingToPickError):
        pick.one([])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda stream: stream.integers(5, 2), "no integer from 5 to 2"),
        (lambda stream: stream.distinct([1, 2], 3), "3 different values from 2"),
        (lambda stream: stream.choice([1, 2, 3], weights=[1, 1]), "one weight for each"),
        (lambda stream: stream.choice([1, 2], weights=[1.2, -0.2]), "none negative"),
    ],
)
def test_an_impossible_draw_is_refused(draw, message):
    with pytest.raises(ValueError, match=message):
        draw(rng())

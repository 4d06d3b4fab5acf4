"""A coarse record of the posts that a model was trained on: a salted Bloom filter.

It holds no text, and one in a hundred of all other posts matches it too. So it can show that a file
repeats training posts, but a match does not confirm a guess at one post, and a search for a post's
unknown part, such as a number, finds one wrong answer in every hundred tries.
"""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hatezoo.data.splits import near_key

FALSE_MATCH_RATE = 0.01

_HASHES = 7
_BITS_PER_POST, _SPARE_BITS = 10, 1024  # Enough that the posts alone stay below the rate.
_SALT_BYTES = 4
_SIGNIFICANCE = 1e-3  # At most this share of wholly new files is said to have training posts.


@dataclass(frozen=True)
class SeenPosts:
    """The posts of one training run. Near-duplicates, such as retweets, count as the same post."""

    salt: bytes
    bits: bytes

    @classmethod
    def of(cls, posts: Iterable[str], seed: int) -> Self:
        """The filter of `posts`. The same posts and seed give the same filter."""
        keys = sorted(set(map(near_key, posts)))
        digest = hashlib.sha256(_encoded("\n".join([str(seed), *keys]))).digest()
        salt, secret = digest[:_SALT_BYTES], digest[_SALT_BYTES:]
        bits = np.zeros(8 * ((_BITS_PER_POST * len(keys) + _SPARE_BITS) // 8), dtype=bool)
        bits[_positions(keys, salt, len(bits))] = True
        # Random bits bring every filter up to the same rate, however few its posts are.
        missing = round(FALSE_MATCH_RATE ** (1 / _HASHES) * len(bits)) - bits.sum()
        unset = np.random.default_rng(list(secret)).permutation(np.flatnonzero(~bits))
        bits[unset[: max(missing, 0)]] = True
        return cls(salt, np.packbits(bits).tobytes())

    @classmethod
    def from_state(cls, state: Mapping[str, str]) -> Self:
        """Rebuild a filter from `state()`."""
        seen = cls(bytes.fromhex(state["salt"]), base64.b64decode(state["bits"], validate=True))
        if not seen.bits:
            raise ValueError("the filter is empty")
        return seen

    def state(self) -> dict[str, str]:
        """The filter as JSON data."""
        return {"salt": self.salt.hex(), "bits": base64.b64encode(self.bits).decode("ascii")}

    def matches(self, posts: Iterable[str]) -> np.ndarray:
        """A mask of the `posts` that were seen, and of `FALSE_MATCH_RATE` of the others."""
        return self._has(map(near_key, posts))

    def _has(self, keys: Iterable[str]) -> np.ndarray:
        bits = np.frombuffer(self.bits, np.uint8)
        places, shifts = np.divmod(_positions(keys, self.salt, 8 * len(bits)), 8)
        return (bits[places] >> (7 - shifts) & 1).all(axis=1)

    def among(self, posts: Sequence[str]) -> np.ndarray:
        """A mask of the `posts` that match, or of none if chance explains that many matches.

        Where some posts were seen, the mask also has `FALSE_MATCH_RATE` of the others.
        """
        from scipy.special import bdtrc

        places: dict[str, int] = {}
        place_of = [places.setdefault(near_key(post), len(places)) for post in posts]
        matches = self._has(places)
        by_chance = bdtrc(matches.sum() - 1, len(matches), FALSE_MATCH_RATE)
        return matches[place_of] & (by_chance < _SIGNIFICANCE)


def _positions(keys: Iterable[str], salt: bytes, size: int) -> np.ndarray:
    """A row for each key: the bits that stand for it. Saved models depend on this function."""
    digests = b"".join(hashlib.sha512(salt + _encoded(key)).digest() for key in keys)
    return np.frombuffer(digests, "<u8").reshape(-1, 8)[:, :_HASHES] % size


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")

import json

import numpy as np
import pytest

from hatezoo.data.seen import SeenPosts


def posts(kind, count):
    return [f"{kind} post number {number}" for number in range(count)]


@pytest.mark.parametrize("count", [8, 300, 20_000])
def test_every_training_post_matches_and_one_other_in_a_hundred(count):
    training = posts("old", count)
    seen = SeenPosts.of(training, seed=0)
    assert seen.among(training).all()
    bits = np.unpackbits(np.frombuffer(seen.bits, np.uint8))
    assert bits.mean() ** 7 == pytest.approx(0.01, rel=0.01)
    if count >= 300:
        mask = seen.among(training + posts("new", 10_000))
        assert mask[:count].all()
        assert 60 < mask[count:].sum() < 140


def test_new_posts_are_not_said_to_be_seen_however_often_one_repeats():
    for seed in range(20):
        seen = SeenPosts.of(posts("old", 50), seed)
        assert not seen.among(posts("new", 300) * 3).any()
    assert seen.among([]).shape == (0,)


def test_one_post_is_never_confirmed_but_a_few_among_new_ones_are_found():
    seen = SeenPosts.of(posts("old", 50), seed=0)
    assert not seen.among(posts("old", 1)).any()
    assert seen.among(posts("old", 5) + posts("new", 30))[:5].all()


def test_near_duplicates_match():
    training = [*posts("old", 10), "\ud83d"]
    retweets = [f"RT @someone: {post.upper()}! https://example.com" for post in training[:10]]
    assert SeenPosts.of(training, seed=0).among([*retweets, "\ud83d"]).all()


def test_the_seed_and_the_posts_decide_the_salt_and_the_state_is_json():
    seen = SeenPosts.of(posts("old", 20), seed=0)
    assert seen == SeenPosts.of(posts("old", 20)[::-1], seed=0)
    assert seen.salt != SeenPosts.of(posts("old", 20), seed=1).salt
    assert seen.salt != SeenPosts.of(posts("old", 21), seed=0).salt
    assert SeenPosts.from_state(json.loads(json.dumps(seen.state()))) == seen

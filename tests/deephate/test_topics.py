import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hatezoo import HatezooError
from hatezoo.deephate import topics
from hatezoo.deephate.topics import TopicModel, filter_posts, fit_topics, search_topics

THEMES = [
    ["oak", "elm", "ash", "pine", "birch", "fir", "yew", "beech"],
    ["cod", "eel", "pike", "carp", "trout", "bass", "sole", "perch"],
    ["red", "blue", "green", "pink", "grey", "teal", "brown", "gold"],
    ["drum", "harp", "flute", "horn", "oboe", "cello", "tuba", "piano"],
]


def planted(count, seed):
    """Post `n` is about theme `n % 4`, but one word in ten is from any theme."""
    random = np.random.default_rng(seed)
    return [
        " ".join(
            random.choice(THEMES[row % 4 if random.random() < 0.9 else random.integers(4)])
            for _ in range(random.integers(4, 9))
        )
        for row in range(count)
    ]


@pytest.fixture(scope="module")
def posts():
    return planted(400, seed=0)


@pytest.fixture(scope="module")
def numbered(posts):
    words = [word for theme in THEMES for word in theme]
    return [[words.index(word) for word in post.split()] for post in posts]


@pytest.fixture(scope="module")
def model(posts):
    return fit_topics(posts, 4, seed=0)


def test_planted_topics_are_recovered_and_found_in_unseen_posts(model):
    found = [set(words) for words in model.top_words(8)]
    topic_of_theme = np.array([found.index(set(theme)) for theme in THEMES])
    inferred = model.transform(planted(200, seed=1)).argmax(axis=1)
    assert np.mean(inferred == topic_of_theme[np.arange(200) % 4]) > 0.95


def test_the_regulariser_gives_posts_fewer_topics(numbered):
    def topics_per_post(**options):
        counts = topics.sample_topics(numbered, 32, 4, seed=0, warm_up=20, **options).post_topics
        assert counts.sum(axis=1).tolist() == [8 * len(post) for post in numbered]
        return np.count_nonzero(counts, axis=1).mean()

    assert topics_per_post() < 1.1
    assert topics_per_post(regularised=False) > 1.3


def test_a_word_is_drawn_with_the_regularised_weight():
    # One word only, so no topic prefers it. The post's other words have the topics 0, 0 and 1.
    chain = topics._GibbsSampler([[0] * 4] * 20_000, 1, 2, np.random.default_rng(0))
    chain.topics[:] = np.tile([1, 0, 0, 1], 20_000)
    chain.post_topics[:], chain.word_topics[:], chain.totals[:] = 2, 40_000, 40_000
    chain._resample(np.arange(20_000), position=0, regularised=True)
    join, even = 2 * math.exp(-(0.5623**2)), math.exp(-(math.log(2) ** 2))
    assert np.mean(chain.topics[::4] == 0) == pytest.approx(join / (join + even), abs=0.01)


def test_the_warm_up_is_what_makes_topics_of_short_posts_distinct():
    random = np.random.default_rng(0)
    posts = [(row % 5 * 40 + random.integers(40, size=4)).tolist() for row in range(1000)]

    def purity(**options):
        counts = topics.sample_topics(posts, 200, 5, seed=0, **options).word_topics
        return counts.reshape(5, 40, 5).sum(axis=1).max(axis=0).sum() / counts.sum()

    assert purity(warm_up=0) < 0.6 < purity()


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=6))
def test_the_penalty_is_that_of_the_entropy_after_each_choice(counts):
    length = sum(counts) + 1
    expected = []
    for choice in range(len(counts)):
        shares = [(count + (topic == choice)) / length for topic, count in enumerate(counts)]
        entropy = -sum(share * math.log(share) for share in shares if share)
        expected.append(math.exp(-(entropy**2) / (2 * 0.5)))
    penalty = topics.entropy_penalty(np.array([counts], dtype=float), np.array([length]))
    np.testing.assert_allclose(penalty[0], expected)


def test_proportions_are_eight_samples_plus_alpha():
    model = TopicModel(["cod", "oak"], np.array([[800, 0], [0, 800]]))
    vectors = model.transform(["oak oak unseen oak", "oak oak cod cod cod", "oak oak unseen", ""])
    expected = [[25 / 74, 49 / 74], [49 / 90, 41 / 90], [0.5, 0.5], [0.5, 0.5]]
    np.testing.assert_allclose(vectors, expected, rtol=1e-6)
    assert model.transform([]).shape == (0, 2)


def test_likelihood_scores_the_words_that_did_not_choose_the_topic():
    model = TopicModel(["cod", "oak"], np.array([[800, 0], [0, 800]]))
    chance = (25 * 100.01 + 41 * 0.01) / 66 / 100.02
    assert model.log_likelihood(["oak cod oak", "oak"]) == pytest.approx(math.log(chance))


def test_a_vector_is_the_same_alone_in_a_batch_and_after_saving(model):
    unseen = [*planted(300, seed=2), "", "oak cod red drum", "oak cod " * 500]
    together = model.transform(unseen)
    restored = TopicModel.from_state(json.loads(json.dumps(model.state())))
    np.testing.assert_array_equal(restored.transform(unseen[::-1])[::-1], together)
    np.testing.assert_array_equal([model.transform([post])[0] for post in unseen], together)


def test_the_seed_fixes_the_topics(posts, model):
    assert fit_topics(posts, 4, seed=0).state() == model.state()
    assert fit_topics(posts, 4, seed=1).state() != model.state()


def test_filtering_repeats_until_nothing_changes():
    # Without "yew" the last post is too short, and without that post "fir" is too rare.
    posts = ["oak the elm ash fir dont im"] * 4 + ["oak elm ash 42 café 😂", "fir oak yew"]
    assert filter_posts(posts) == [["oak", "elm", "ash"]] * 5 + [[]]
    assert filter_posts(["oak oak oak oak oak"] * 4) == [[]] * 4


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(THEMES[0]), min_size=2, max_size=6), max_size=30))
def test_what_is_left_meets_both_thresholds(posts):
    kept = filter_posts(map(" ".join, posts))
    assert len(kept) == len(posts)
    assert all(len(post) >= 3 for post in kept if post)
    assert all(n >= 5 for n in Counter(word for post in kept for word in set(post)).values())


def test_with_nothing_left_every_vector_is_uniform():
    state = fit_topics(["oak elm ash", ""], 5, seed=0).state()
    model = TopicModel.from_state(state)
    np.testing.assert_allclose(model.transform(["oak elm ash"]), [[0.2] * 5])
    assert model.top_words() == [[]] * 5
    with pytest.raises(HatezooError, match="Too few posts"):
        search_topics(["oak elm ash"] * 3, seed=0)


def test_the_search_prefers_the_planted_number(posts):
    likelihoods = search_topics(posts, seed=0, candidates=[1, 2, 4, 20])
    assert max(likelihoods, key=likelihoods.get) == 4

import asyncio
from contextlib import closing

import pytest

from hatezoo.serving.scheduler import Scheduler


def together(scorer, *requests):
    async def ask(scheduler):
        return await asyncio.gather(*map(scheduler.probabilities, requests), return_exceptions=True)

    with closing(Scheduler(scorer)) as scheduler:
        return asyncio.run(ask(scheduler))


def test_waiting_requests_share_one_call(scorer, model):
    first, second = together(scorer, ["a", "fool"], ["vermin"])
    assert model.calls == [["a", "fool", "vermin"]]
    assert first[:, 2] == pytest.approx([1 / 10, 3 / 12])
    assert second[:, 2] == pytest.approx([1 / 17])


def test_a_small_request_overtakes_a_large_one(scorer, model):
    large, _ = together(scorer, ["a"] * 1000, ["small"])
    assert len(large) == 1000
    assert [call[0] for call in model.calls[:3]] == ["a", "small", "a"]


def test_a_failing_post_fails_only_its_own_request(scorer):
    good, bad = together(scorer, ["fool"], ["crash"])
    assert good[0, 2] == 0.25 and isinstance(bad, RuntimeError)

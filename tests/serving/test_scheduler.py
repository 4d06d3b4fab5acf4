import asyncio
from contextlib import closing
from pathlib import Path

import pytest

from hatezoo.scoring.explaining import explain
from hatezoo.serving.scheduler import Scheduler
from hatezoo.storage.saved import load_scorer


def run(scorer, scenario):
    with closing(Scheduler(scorer)) as scheduler:
        try:
            return asyncio.run(asyncio.wait_for(scenario(scheduler), 60))
        finally:
            scorer.network.gate.set()


def together(scorer, *requests):
    async def ask(scheduler):
        return await asyncio.gather(*map(scheduler.score, requests), return_exceptions=True)

    return run(scorer, ask)


async def stalled(model, work):
    """`work` as a task, once the model has stopped in the middle of it."""
    task = asyncio.create_task(work)
    assert await asyncio.to_thread(model.stalled.acquire, timeout=60)
    return task


def test_waiting_requests_share_one_call(scorer, model):
    first, second = together(scorer, ["a", "fool"], ["vermin"])
    assert model.calls == [["a", "fool", "vermin"]]
    assert first.probabilities[:, 2] == pytest.approx([1 / 10, 3 / 12])
    assert second.probabilities[:, 2] == pytest.approx([1 / 17])


def test_large_requests_take_turns(scorer, model):
    first, second = together(scorer, ["a" * 1000] * 48, ["b" * 1000] * 32)
    assert (len(first.probabilities), len(second.probabilities)) == (48, 32)
    letters = "".join(post[0] for call in model.calls for post in call)
    assert letters == "".join(16 * letter for letter in "ababa")


def test_a_post_waits_for_no_batch_and_a_short_post_for_no_long_one(scorer, model):
    async def scenario(scheduler):
        batch = await stalled(model, scheduler.score(["stall"] * 1000))
        await scheduler.score(["a" * 20_480])
        long = await stalled(model, scheduler.score(["stall " + "a" * 5000]))
        short = await scheduler.score(["fool"])
        assert short.probabilities[0, 2] == 0.25 and not (batch.done() or long.done())

    run(scorer, scenario)


def test_a_cancelled_request_is_not_scored(scorer, model):
    async def scenario(scheduler):
        await stalled(model, scheduler.score(["stall"]))
        gone, kept = (asyncio.create_task(scheduler.score([one])) for one in ("gone", "kept"))
        await asyncio.sleep(0)
        gone.cancel()
        model.gate.set()
        await kept

    run(scorer, scenario)
    assert model.calls == [["stall"], ["kept"]]


def test_a_cancelled_explanation_stops(scorer, model):
    async def scenario(scheduler):
        explaining = await stalled(model, scheduler.explain("stall " + "word " * 1000))
        explaining.cancel()
        await asyncio.wait([explaining])

    run(scorer, scenario)
    assert len(model.calls) == 1


def test_a_failing_post_fails_only_its_own_request(scorer):
    good, bad = together(scorer, ["fool"], ["crash"])
    assert good.probabilities[0, 2] == 0.25 and isinstance(bad, RuntimeError)


def test_an_adapted_model_scores_and_explains_as_it_does_unserved():
    scorer = load_scorer(Path(__file__).parents[1] / "fixtures" / "version-2-adapted.hatezoo")
    post = "The Vorlaks are locusts"
    with closing(Scheduler(scorer)) as scheduler:
        served = asyncio.run(scheduler.score([post]))
        explanation = asyncio.run(scheduler.explain(post, "rude"))
    assert served.probabilities == pytest.approx(scorer.probabilities(post))
    assert served.attributes["threat"] == pytest.approx(scorer.score(post).attributes["threat"])
    assert explanation == explain(scorer, post, label="rude")

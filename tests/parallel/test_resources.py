import os

import pytest

from hatezoo.parallel import resources

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux")


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Writes a cgroup's file, on a machine of 64 cores of which joblib counts 8."""
    monkeypatch.setattr(resources, "_CGROUP", tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))

    def write(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")

    return write


@pytest.mark.parametrize(
    ("name", "content", "threads"),
    [
        ("cpu.max", "800000 100000", 8),
        ("cpu.max", "max 100000", 0),
        ("cpu/cpu.cfs_quota_us", "800000", 8),
        ("cpu/cpu.cfs_quota_us", "-1", 0),
    ],
)
def test_threads_follow_a_quota(container, name, content, threads):
    container(name, content)
    assert resources.thread_limit() == threads


def test_threads_follow_the_affinity(container, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5, 6})
    assert resources.thread_limit() == 3


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_workers_fit_in_half_of_a_containers_memory(container, monkeypatch, name):
    monkeypatch.setattr(resources, "peak_memory_mb", lambda: 10)
    assert resources.affordable_workers() == 8
    container(name, 70_000_000)
    assert resources.affordable_workers() == 3


@pytest.mark.parametrize(
    ("chosen", "expected"), [({}, "8"), ({"TF_NUM_INTRAOP_THREADS": "2"}, "2")]
)
def test_tensorflow_gets_the_quota_unless_the_user_chose(container, monkeypatch, chosen, expected):
    container("cpu.max", "800000 100000")
    monkeypatch.setattr(os, "environ", dict(chosen))
    monkeypatch.setattr("threadpoolctl.threadpool_limits", lambda _: None)
    resources.follow_cpu_limit()
    assert os.environ["TF_NUM_INTRAOP_THREADS"] == expected

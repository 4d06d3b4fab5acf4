"""Run a two-CPU Ray cluster on loopback, print its address, and stop when standard input closes."""

import os
import sys

PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Without this, Ray replaces even an explicit 127.0.0.1, by a socket aimed at a public resolver.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

if __name__ == "__main__":
    os.environ.update(PRIVATE)
    import ray
    from ray._private.node import Node

    # With dashboard and reporting both off, this server still asks cloud metadata addresses where
    # it is. Nothing here needs it. Should Ray rename it, fail instead of letting it start.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *_, **__: None

    cluster = ray.init(
        "local",
        num_cpus=2,
        num_gpus=0,
        resources={"TPU": 0},  # Looking for one's details would also ask a metadata address.
        object_store_memory=100 * 2**20,
        include_dashboard=False,
        log_to_driver=False,
        _node_ip_address="127.0.0.1",
        _temp_dir=sys.argv[1],
    )
    try:
        print(cluster.address_info["gcs_address"], flush=True)
        sys.stdout = sys.stderr  # Ray prints notices, and nobody reads the pipe any more.
        sys.stdin.read()
    finally:
        ray.shutdown()

"""Layers that more than one paper uses."""

from hatezoo.parallel import follow_cpu_limit

# Every network imports this package before TensorFlow has sized its thread pools.
follow_cpu_limit()

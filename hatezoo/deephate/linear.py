"""Moved."""

from hatezoo.deephate.layers import *  # noqa: F403

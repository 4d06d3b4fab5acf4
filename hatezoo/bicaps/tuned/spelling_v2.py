"""Moved."""

from hatezoo.bicaps.tuned.spelling import *  # noqa: F403

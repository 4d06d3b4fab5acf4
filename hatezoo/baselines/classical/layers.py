"""Moved."""

from hatezoo.baselines.classical.model import *  # noqa: F403

"""Moved."""

from hatezoo.baselines.classical.recipe import *  # noqa: F403

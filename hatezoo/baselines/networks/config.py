"""Moved."""

from hatezoo.baselines.networks.recipe import *  # noqa: F403

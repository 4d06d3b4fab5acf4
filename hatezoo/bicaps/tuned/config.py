"""Moved."""

from hatezoo.bicaps.tuned.recipe import *  # noqa: F403

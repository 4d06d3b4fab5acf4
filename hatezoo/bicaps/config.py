"""Moved."""

from hatezoo.bicaps.recipe import *  # noqa: F403

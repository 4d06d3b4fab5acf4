"""Moved."""

from hatezoo.deephate.recipe import *  # noqa: F403

"""Moved."""

from hatezoo.kapil.recipe import *  # noqa: F403

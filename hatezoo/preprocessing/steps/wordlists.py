"""Moved."""

from hatezoo.preprocessing.steps.words import *  # noqa: F403

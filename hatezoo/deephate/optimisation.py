"""Moved."""

from hatezoo.deephate.model import *  # noqa: F403

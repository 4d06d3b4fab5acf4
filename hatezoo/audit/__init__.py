"""Where a model fails: one report for a saved model, or for any scoring function."""

from hatezoo.audit.report import Audit
from hatezoo.audit.run import SECTIONS, audit

__all__ = ["SECTIONS", "Audit", "audit"]

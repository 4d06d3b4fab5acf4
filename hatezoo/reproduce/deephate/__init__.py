"""Tables 1 to 9 and Figures 2 to 5 of Cao, Lee and Hoang (2020)."""

from hatezoo.reproduce.deephate import plan, report
from hatezoo.reproduce.papers import Paper

PAPER = Paper(plan=plan.plan, report=report.report, summary=report.summary, tables=report.tables)

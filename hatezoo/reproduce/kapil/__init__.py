"""Tables 1 and 3 to 7 of Kapil, Ekbal and Das (2019)."""

from hatezoo.reproduce.kapil import plan, report
from hatezoo.reproduce.papers import Paper

PAPER = Paper(plan=plan.plan, report=report.report, summary=report.summary, tables=report.tables)

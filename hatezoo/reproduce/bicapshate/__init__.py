"""BiCapsHate's Tables II and IV to VIII and Figures 3 to 8 (Kamal et al., 2023)."""

from hatezoo.reproduce.bicapshate.plan import plan
from hatezoo.reproduce.bicapshate.report import named_tables, report
from hatezoo.reproduce.bicapshate.study import summary
from hatezoo.reproduce.papers import Paper

PAPER = Paper(plan=plan, report=report, summary=summary, tables=named_tables)

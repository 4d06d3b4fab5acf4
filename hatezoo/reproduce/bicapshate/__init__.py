"""BiCapsHate's own rows of Tables II and IV to VII (Kamal et al., 2023)."""

from hatezoo.reproduce.bicapshate.plan import plan
from hatezoo.reproduce.bicapshate.report import named_tables, report
from hatezoo.reproduce.bicapshate.tables import headline
from hatezoo.reproduce.papers import Paper

PAPER = Paper(plan=plan, report=report, summary=headline, tables=named_tables)

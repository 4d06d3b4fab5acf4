"""The papers' main models, the floor and a small transformer, on the same splits."""

from hatezoo.reproduce.leaderboard.plan import plan
from hatezoo.reproduce.leaderboard.report import named_tables, report, summary
from hatezoo.reproduce.papers import Paper

PAPER = Paper(plan=plan, report=report, summary=summary, tables=named_tables)

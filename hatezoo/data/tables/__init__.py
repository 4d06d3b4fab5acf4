"""Users' own files: posts read as people save them, and scores written beside them."""

from hatezoo.data.tables.labels import read_labelled
from hatezoo.data.tables.reading import InputFormat, Row, Table, open_table
from hatezoo.data.tables.writing import OutputFormat, Writer, open_writer

__all__ = [
    "InputFormat",
    "OutputFormat",
    "Row",
    "Table",
    "Writer",
    "open_table",
    "open_writer",
    "read_labelled",
]

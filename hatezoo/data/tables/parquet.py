"""Parquet files, read and written in batches."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import IO, Any

import pyarrow as pa
from pyarrow import parquet

from hatezoo.data.tables.columns import Records, as_text, unique_names
from hatezoo.data.tables.source import CHUNK_SIZE, InputFile, UnreadableError

_BATCH_ROWS, _ROW_GROUP_BYTES = 1024, 16 << 20
_DAMAGED = "the Parquet data is damaged or cut short. Copy the file again."


class ArrowFields(dict[str, Any]):
    """A row's values, and its Arrow `record`, since Python's types cannot hold all of Arrow's."""

    def __init__(self, values: Any, record: Any) -> None:
        super().__init__(values)
        self.record = record

    def copy(self) -> "ArrowFields":
        """A copy that does not keep the rest of its batch in memory."""
        return ArrowFields(self, self.record.take([0]))


def read_parquet(file: InputFile) -> Records:
    def read() -> Iterator[Any]:
        try:
            stored = file.seekable_file()
            reader = parquet.ParquetFile(stored, buffer_size=CHUNK_SIZE, pre_buffer=False)
            file.schema, file.row_count = reader.schema_arrow, reader.metadata.num_rows
            yield file.schema.names
            names = unique_names(file.schema.names)
            for batch in reader.iter_batches(_BATCH_ROWS, use_threads=False):
                for at, values in enumerate(zip(*map(_values, batch.columns), strict=True)):
                    yield ArrowFields(zip(names, values, strict=True), batch.slice(at, 1))
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise UnreadableError(_DAMAGED) from error

    header_and_rows = read()
    return next(header_and_rows), header_and_rows


def _values(column: Any) -> Any:
    with suppress(ValueError, OverflowError):  # nanoseconds, or a year past 9999
        return column.to_pylist()
    return column.cast(pa.string()).to_pylist()


@contextmanager
def parquet_sink(
    file: IO[bytes], header: Sequence[str], columns: Sequence[str], example: list[Any], schema: Any
) -> Iterator[Callable[..., None]]:
    """Write Parquet. Batches are spooled to disk, since any of them may widen a column's type.

    Given the `schema` of a Parquet input, its values are copied. `example` has the added values.
    """
    given = dict(zip(unique_names(schema.names), schema.types, strict=True)) if schema else {}
    types = [given.get(name, pa.null()) for name in columns] + [pa.scalar(v).type for v in example]
    names, ends = _as_text(header).to_pylist(), list[int]()

    def write(values: Sequence[list[Any]], rows: Sequence[Any]) -> None:
        copied: dict[str, Any] = {}
        with suppress(AttributeError, ValueError):  # The rows are not all from one Parquet file.
            own = pa.Table.from_batches([r.fields.record for r in rows if schema]).combine_chunks()
            copied = dict(zip(unique_names(own.column_names), own.columns, strict=True))
        if values:
            named = zip([*columns, *header[len(columns) :]], zip(*values, strict=True), strict=True)
            arrays = [copied.pop(name) if name in copied else _array(v) for name, v in named]
            types[:] = map(_common_type, types, [array.type for array in arrays])
            batch = pa.table(arrays, names)
            with pa.ipc.new_stream(spool, batch.schema) as stream:
                stream.write_table(batch)
            ends.append(spool.tell())

    with tempfile.TemporaryFile() as spool:
        yield write
        spool.seek(0)
        metadata = schema.metadata if schema and names[: len(schema)] == schema.names else None
        final = pa.schema(zip(names, types, strict=True), metadata)
        with parquet.ParquetWriter(file, final) as writer:
            for _, group in groupby(ends, lambda end: end // _ROW_GROUP_BYTES):
                spooled = (pa.ipc.open_stream(spool).read_all() for _ in group)
                batches = ([*map(_cast, batch.columns, types)] for batch in spooled)
                writer.write_table(pa.concat_tables(pa.table(b, schema=final) for b in batches))


def _array(values: Sequence[Any]) -> Any:
    """The values in their own type, or as text where they have none in common."""
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        if "struct<>" not in str((array := pa.array(values)).type):  # which Parquet cannot store
            return array
    return _as_text(values)


def _as_text(values: Sequence[Any]) -> Any:
    encoded = [v if v is None else as_text(v).encode("utf-8", "backslashreplace") for v in values]
    return pa.array(encoded, pa.string())


def _common_type(*types: Any) -> Any:
    schemas = [pa.schema([("column", kind)]) for kind in types]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return pa.string()


def _cast(array: Any, kind: Any) -> Any:
    becomes_text = kind == pa.string() != array.type
    return _as_text(array.to_pylist()) if becomes_text else array.cast(kind, safe=False)

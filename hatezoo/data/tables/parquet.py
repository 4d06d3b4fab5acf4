"""Parquet files, read and written in batches."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from hatezoo.data.tables.columns import Records, as_text, unique_names
from hatezoo.data.tables.source import CHUNK_SIZE, Source, UnreadableError

_BATCH_ROWS = 1024
_ROW_GROUP_BYTES = 16 << 20
_DAMAGED = "the Parquet data is damaged or cut short. Copy the file again."


def read_parquet(source: Source) -> Records:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(source.seekable_file(), buffer_size=CHUNK_SIZE, pre_buffer=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UnreadableError(_DAMAGED) from error
    headers = file.schema_arrow.names
    names = unique_names(headers)
    height = file.metadata.num_rows
    number = 0

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        nonlocal number
        try:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    yield number, dict(zip(names, values, strict=True))
        except (pa.ArrowException, OSError, ValueError) as error:
            raise UnreadableError(_DAMAGED).at(source.name, number + 1) from error

    return Records(headers, records(), lambda: number / height if height else 1.0)


class ParquetSink:
    """Batches wait on disk until the last one has settled each column's type."""

    def __init__(self, file: IO[bytes], header: Sequence[str]) -> None:
        import pyarrow as pa

        self._file = file
        self._header = [_utf8(name) for name in header]
        self._types = [pa.null()] * len(header)
        self._waiting = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        import pyarrow as pa

        arrays = [_array(values) for values in zip(*rows, strict=True)]
        if not arrays:
            return
        self._types = [_common_type(t, a.type) for t, a in zip(self._types, arrays, strict=True)]
        batch = pa.record_batch(arrays, names=self._header)
        start = self._waiting.tell()
        with pa.ipc.new_stream(self._waiting, batch.schema) as stream:
            stream.write_batch(batch)
        self._sizes.append(self._waiting.tell() - start)

    def finish(self) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        schema = pa.schema(zip(self._header, self._types, strict=True))
        self._waiting.seek(0)
        with parquet.ParquetWriter(self._file, schema) as writer:
            group, group_size = [], 0
            for count, size in enumerate(self._sizes, start=1):
                columns = pa.ipc.open_stream(self._waiting.read(size)).read_next_batch().columns
                group.append(pa.record_batch(list(map(_cast, columns, self._types)), schema=schema))
                group_size += size
                if group_size >= _ROW_GROUP_BYTES or count == len(self._sizes):
                    writer.write_table(pa.Table.from_batches(group))
                    group, group_size = [], 0

    def close(self) -> None:
        self._waiting.close()


def _array(values: Sequence[Any]) -> Any:
    """The values in their own type, or as text where they have none in common."""
    import pyarrow as pa

    try:
        array = pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _text_array(values)
    # Parquet cannot store an object that has no keys.
    return _text_array(values) if "struct<>" in str(array.type) else array


def _text_array(values: Iterable[Any]) -> Any:
    import pyarrow as pa

    return pa.array([None if v is None else _utf8(as_text(v)) for v in values], pa.string())


def _common_type(first: Any, second: Any) -> Any:
    import pyarrow as pa

    schemas = [pa.schema([("column", kind)]) for kind in (first, second)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def _cast(array: Any, kind: Any) -> Any:
    import pyarrow as pa

    if array.type == kind:
        return array
    if kind == pa.string():
        return _text_array(array.to_pylist())
    if pa.types.is_nested(kind):
        return pa.array(array.to_pylist(), kind)
    return array.cast(kind, safe=False)


def _utf8(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode("utf-8")

"""Where scored batches go: one file or stream, or a folder that mirrors the input's."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from hatezoo.data.tables import OutputFormat, open_table, open_writer
from hatezoo.data.tables.source import COMPRESSED_SUFFIXES, format_suffix
from hatezoo.data.tables.writing import choose_format
from hatezoo.errors import HatezooError
from hatezoo.files import check_writable, user_path
from hatezoo.scoring.file_inputs import Batch, Input, Scored, is_folder
from hatezoo.scoring.scorer import Scorer, Scores
from hatezoo.scoring.worst import worst_posts


class Destination:
    """Checks `output` at once. Files and folders then appear whole or not at all.

    `attributes` adds the model's attributes to each row. `top` keeps only so many of the worst.
    """

    def __init__(
        self,
        source: Input,
        output: str | None,
        format: OutputFormat | None,
        *,
        attributes: bool = False,
        top: int | None = None,
    ) -> None:
        self._output = None if output == "-" else output
        self._format, self._attributes, self._top = format, attributes, top
        self._layout: tuple[list[str], Any] = [], None
        self._names: dict[str, Path] = {}
        if source.folder is None:
            if self._output and any(_is_same_file(file, self._output) for file in source.files):
                self._check_in_place_keeps_data(self._output, source)
            return
        if output := self._output:
            _check_outside_input(source.folder, source.files, output)
            if is_folder(output) or output.endswith(("/", os.sep)) or not Path(output).suffix:
                if top is not None:
                    raise HatezooError("--top gives one list of posts. Name a file with --output.")
                _check_new_folder(output)
                self._names = _output_paths(source.folder, source.files, format)
        layout = source.layout()
        if not self._names:
            self._layout = layout

    def write(self, scorer: Scorer, scored: Scored) -> int:
        """Write the rows, and return how many there were."""
        if self._top is not None:
            scored = worst_posts(scorer, scored, self._top)
        if self._output is None or not self._names:
            return self._write_file(scorer, scored, self._output, self._format)
        count = 0
        with _atomic_folder(self._output) as partial:
            for file, own in groupby(scored, key=lambda pair: pair[0].file):
                path = partial / self._names[file]
                format = "jsonl" if format_suffix(path) == ".ndjson" else self._format
                count += self._write_file(scorer, own, str(path), format)
        return count

    def _write_file(
        self,
        scorer: Scorer,
        scored: Iterator[tuple[Batch, Scores]],
        path: str | None,
        format: OutputFormat | None,
    ) -> int:
        first = next(scored)
        columns, schema = self._layout
        count = 0
        with open_writer(
            path,
            format=format,
            columns=columns or first[0].columns,
            classes=scorer.classes,
            text_column=first[0].text_column,
            attributes=scorer.attributes if self._attributes else (),
            multi_label=scorer.multi_label,
            schema=schema or first[0].schema,
        ) as writer:
            for batch, scores in chain([first], scored):
                predictions = scorer.predictions(scores.probabilities)
                writer.write(batch.rows, predictions, scores.probabilities, scores.attributes)
                count += len(batch.rows)
        return count

    def _check_in_place_keeps_data(self, path: str, source: Input) -> None:
        """A file may be replaced by its scored rows only if they are all that it holds."""
        format = choose_format(path, self._format)
        if self._top is not None or format == "table":
            lost = {"its other rows" if self._top else "its columns"}
        else:
            with open_table(path, **source.reading) as table:
                names = {name for row in table for name in row.fields}
            lost = set(table.left_out)
            if format not in ("json", "jsonl") and not names.issubset(table.columns):
                lost.add("the fields that its first rows lack")
        if lost:
            raise HatezooError(
                f"Replacing {path} would lose {' and '.join(sorted(lost))}. Name another --output."
            )


def _is_same_file(source: str, output: str) -> bool:
    with suppress(OSError, AttributeError):  # Either may be missing, and standard input closed.
        read = os.fstat(sys.stdin.fileno()) if source == "-" else user_path(source).stat()
        return stat.S_ISREG(read.st_mode) and os.path.samestat(read, user_path(output).stat())
    return False


def _check_outside_input(folder: str, files: tuple[str, ...], output: str) -> None:
    """Scores among the posts would replace some, or be scored themselves by the next run."""
    target = user_path(output).resolve()
    homes = {user_path(folder), *(Path(file).parent for file in files)}  # Some may be links.
    if any(target.is_relative_to(home.resolve()) for home in homes):
        raise HatezooError(f"{output} is among the input, {folder}. Write somewhere outside it.")
    if any(target == Path(file).resolve() for file in files):
        raise HatezooError(f"Writing {output} would destroy an input. Name another file.")


def _check_new_folder(output: str) -> None:
    target = user_path(output).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HatezooError(f"{output} exists and is not an empty folder. Name a new folder.")
    # The finished folder takes this one's place.
    if target.is_mount() or target == Path.cwd():
        raise HatezooError(f"{output} cannot be replaced. Name a new folder inside it.")


def _output_paths(
    folder: str, files: tuple[str, ...], format: OutputFormat | None
) -> dict[str, Path]:
    """Each file's place in the output folder."""
    if format == "table":
        raise HatezooError("A folder cannot hold --format table. Choose csv or jsonl.")
    sources: dict[Path, str] = {}
    for file in files:
        name = Path(file).relative_to(user_path(folder))
        if format is not None:
            packed = name.suffix.lower() if name.suffix.lower() in COMPRESSED_SUFFIXES else ""
            name = (name.with_suffix("") if packed else name).with_suffix(f".{format}{packed}")
        if sources.setdefault(name, file) != file:
            raise HatezooError(
                f"{sources[name]} and {file} would both become {name}. Leave out --format."
            )
    return {file: name for name, file in sources.items()}


@contextmanager
def _atomic_folder(output: str) -> Iterator[Path]:
    """Yield a hidden folder that becomes `output` once the block has succeeded."""
    target = user_path(output).resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        check_writable(partial).mkdir()
    except HatezooError as error:
        raise HatezooError(str(error).replace(str(partial), output)) from error
    try:
        yield partial
        if target.is_dir():
            shutil.copymode(target, partial)
            target.rmdir()  # Fails if something was put there meanwhile.
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)

"""Where scored batches go, and what they may replace: one file or stream, or a folder of files."""

import heapq
import os
import re
import secrets
import shutil
import sys
import tempfile
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from itertools import chain, dropwhile, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.data.tables import OutputFormat, Row, Table, open_table, open_writer
from hatezoo.data.tables.columns import as_text
from hatezoo.data.tables.labels import PICKED_FROM
from hatezoo.data.tables.source import COMPRESSED_SUFFIXES, format_suffix
from hatezoo.data.tables.writing import choose_format
from hatezoo.errors import HatezooError
from hatezoo.files import check_output, check_writable, starts_with, user_path
from hatezoo.scoring.batches import BATCH_SIZE, Batch, Input, Scored, is_folder
from hatezoo.scoring.scorer import Scorer, Scores

_SCORES = re.compile("scores|attributes|(score|attribute)_.*")
_TABLE_START = rb"row {6}prediction  "
# What writing does to a column's name: 'sum, input_prediction, input_prediction_2.
_RENAMING = re.compile(r"^'|^input_(.+?)(?:_\d+)?$")


class Destination:
    """Checks `output` before any scoring. Files and new folders then appear whole or not at all.

    `attributes` adds the model's attributes to each row. `top` keeps only so many of the worst,
    and `uncertain` so many of those most worth labelling.
    """

    def __init__(
        self,
        source: Input,
        output: str | None,
        format: OutputFormat | None,
        *,
        attributes: bool = False,
        top: int | None = None,
        uncertain: int | None = None,
    ) -> None:
        if top and uncertain:
            raise HatezooError("--top and --uncertain choose different posts. Give one.")
        self._uncertain = uncertain
        self._choosing = "--top" if top else "--uncertain" if uncertain else None
        self._source, self._output = source, None if output == "-" else output
        self._format, self._attributes, self._top = format, attributes, top
        self._layout: tuple[list[str], Any] = [], None
        self._names: dict[str, Path] = {}
        self._is_checked = self._output is None
        if source.folder and (output := self._output):
            _check_outside_input(source.folder, source.files, output)
            if is_folder(output) or output.endswith(("/", os.sep)) or not Path(output).suffix:
                if self._choosing:
                    raise HatezooError(
                        f"{self._choosing} gives one list of posts. Name a file with --output."
                    )
                self._names = _output_paths(source.folder, source.files, format)
        if self._output and any(_is_read_from(file, self._output) for file in source.files):
            self._check_in_place(self._output)
        elif source.can_be_reread:
            self._check_replaceable([])
        layout = source.layout() if source.folder else self._layout
        if not self._names:
            self._layout = layout

    def write(self, scorer: Scorer, scored: Iterator[tuple[Batch, Scores]]) -> int:
        """Write the rows, and return how many there were."""
        first = next(scored)
        self._check_replaceable(first[0].columns)  # A pipe's are known only now.
        scored = chain([first], scored)
        if self._top is not None:
            scored = _worst_posts(scorer, scored, self._top)
        if self._uncertain is not None:
            from hatezoo.scoring.picking import uncertain_posts

            scored = uncertain_posts(scorer, scored, self._uncertain, self._layout[0])
            self._layout = [], None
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

    def _check_replaceable(self, columns: list[str]) -> None:
        def is_ours(file: Path, source: Input = self._source) -> bool:
            own = ("text", PICKED_FROM) if self._uncertain else ()
            if starts_with(file, _TABLE_START):
                return True
            return adds_only(file, _SCORES, source, columns, own) and not _is_corrected(file)

        def are_ours(folder: Path) -> bool:
            inputs = {folder / name: (file,) for file, name in self._names.items()}
            files = (path for path in folder.rglob("[!.]*") if not path.is_dir())
            return all(is_ours(file, replace(self._source, files=inputs[file])) for file in files)

        if self._is_checked or self._output is None:
            return
        self._is_checked = True
        if not self._names:
            kind = f"a file of {'unlabelled posts' if self._uncertain else 'scores'}"
            kind += " for these columns"
            check_output(self._output, kind, is_ours, inputs=self._source.files)
            return
        folder = check_output(self._output, "the scores of these files", are_ours, holds=["[!.]*"])
        if folder.is_mount() or folder == Path.cwd():  # It is first written beside its place.
            raise HatezooError(f"{self._output} cannot be replaced. Name a new folder inside it.")

    def _check_in_place(self, path: str) -> None:
        """A file may be replaced by its scored rows only if all that it holds comes back."""
        self._is_checked = True
        if self._choosing or choose_format(path, self._format) == "table":
            lost = ["its other rows" if self._choosing else "its columns"]
        else:
            with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
                lost = self._lost_by_rewriting(path, Path(folder, Path(path).name))
        if lost:
            raise HatezooError(
                f"Replacing {path} would lose {' and '.join(lost)}. Name another --output."
            )

    def _lost_by_rewriting(self, path: str, copy: Path) -> list[str]:
        """Write the rows to `copy` as they would be written, and read them back."""
        reading, kind = self._source.reading, choose_format(path, self._format)
        with open_table(path, **reading) as table:
            layout: Any = {"columns": table.columns, "text_column": "", "schema": table.schema}
            with open_writer(copy, format=self._format, classes=["a"], **layout) as writer:
                for rows in table.batches(BATCH_SIZE):
                    writer.write(rows, ["a"] * len(rows), [[1]] * len(rows))
        if table.left_out:
            return sorted(table.left_out)
        written_as: Any = "json" if kind in ("json", "jsonl") else "csv"
        with (
            open_table(path, **reading) as table,
            open_table(copy, text_column="prediction", input_format=written_as) as written,
        ):
            pairs = zip(table.records(), written.records(), strict=True)
            for (number, before), (_, after) in pairs:
                for (name, value), kept in zip(before.items(), after.values(), strict=False):
                    if repr(kept) != repr(value):
                        return [f"{name!r} as it stands in row {number}"]
        return []


def adds_only(
    path: Path,
    added: re.Pattern[str],
    source: Input,
    columns: Iterable[str],
    own: Container[str] = (),
) -> bool:
    """Whether a file holds only the input's columns, `prediction`, and columns like `added`.

    A column that someone has since added to it, or filled in, has no values in the input. Of a
    pipe, only the `columns` are known. The command itself fills those that are its `own`.
    """
    filled: set[str] = set()
    with _open_output(path) as table:
        for _, fields in table.records():
            names = list(fields)
            at = names.index("prediction")
            if not (names[at + 1 :] and all(map(added.fullmatch, names[at + 1 :]))):
                return False
            filled.update(name for name in names[:at] if as_text(fields[name]))
    if PICKED_FROM in filled:  # Its label columns come between the posts and this one.
        labels = set(table.columns[: table.columns.index(PICKED_FROM)]) - {"text"}
        if filled & {*labels, "label"}:
            return False
    unseen = {_RENAMING.sub(r"\1", name) for name in filled if name not in own}
    try:
        for names in _filled_columns(source) if source.can_be_reread else [list(columns)]:
            if not (unseen := unseen.difference(_RENAMING.sub(r"\1", name) for name in names)):
                break
    except HatezooError:  # The run stops at the same fault and names it, replacing nothing.
        return True
    return not (unseen or table.left_out)


def _is_corrected(path: Path) -> bool:
    """Whether a prediction was typed over, so that no threshold gives them all from the scores."""
    lowest_with: dict[str, float] = {}
    highest_without: dict[str, float] = {}
    passed_over: set[str] = set()
    with _open_output(path) as table:
        for _, fields in table.records():
            (_, given), *added = dropwhile(lambda cell: cell[0] != "prediction", fields.items())
            flat = {name[6:]: float(cell) for name, cell in added if name.startswith("score_")}
            scores = dict(added).get("scores", flat)
            said = ", ".join(map(str, given)) if isinstance(given, list) else as_text(given)
            if not (said := said.removeprefix("'")):
                continue
            chosen = [said] if said in scores else said.split(", ")
            if not scores.keys() >= {*chosen}:
                return True
            for name, score in scores.items():
                if name in chosen:
                    lowest_with[name] = min(score, lowest_with.get(name, 1))
                else:
                    highest_without[name] = max(score, highest_without.get(name, 0))
                    passed_over |= {name} if score > scores[chosen[0]] else set()
    uneven = {name for name, score in lowest_with.items() if score < highest_without.get(name, 0)}
    # Either each label has a threshold, or only the harmless class does and can be passed over.
    return bool(uneven) and (len(passed_over) > 1 or bool(passed_over & uneven))


def _open_output(path: Path) -> AbstractContextManager[Table]:
    format: Any = "json" if starts_with(path, rb"\{") else None
    return open_table(path, text_column="prediction", input_format=format)


def _filled_columns(source: Input) -> Iterator[list[str]]:
    for file in source.files:
        with open_table(file, **source.reading) as table:
            for _, fields in table.records():
                yield [name for name, value in fields.items() if as_text(value)]


def _is_read_from(source: str, output: str) -> bool:
    with suppress(OSError, AttributeError):  # Either may be missing, and standard input closed.
        read = os.fstat(sys.stdin.fileno()) if source == "-" else user_path(source).stat()
        return user_path(output).is_file() and os.path.samestat(read, user_path(output).stat())
    return False


def _check_outside_input(folder: str, files: tuple[str, ...], output: str) -> None:
    """Scores among the posts would replace some, or be scored themselves by the next run."""
    target = user_path(output).resolve()
    homes = {user_path(folder), *(Path(file).parent for file in files)}  # Some may be links.
    if any(target.is_relative_to(home.resolve()) for home in homes):
        raise HatezooError(f"{output} is among the input, {folder}. Write somewhere outside it.")
    if any(target == Path(file).resolve() for file in files):
        raise HatezooError(f"Writing {output} would destroy an input. Name another file.")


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
    """Yield a hidden folder, which becomes `output` or moves into it once the block succeeds."""
    target = user_path(output).resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        check_writable(partial).mkdir(0o700 if target.exists() else 0o777)
    except HatezooError as error:
        raise HatezooError(str(error).replace(str(partial), output)) from error
    try:
        yield partial
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        raise
    if not target.exists():
        partial.rename(target)
        return
    for finished in filter(Path.is_file, sorted(partial.rglob("*"))):
        place = target / finished.relative_to(partial)
        try:
            if check_writable(place).exists():
                shutil.copymode(place, finished)
            finished.replace(place)
        except (OSError, HatezooError) as error:
            problem = f"Cannot replace {place}, which may be open elsewhere"
            raise HatezooError(f"{problem}. The remaining files are in {partial}.") from error
    shutil.rmtree(partial)


def _worst_posts(scorer: Scorer, scored: Iterator[tuple[Batch, Scores]], count: int) -> Scored:
    """The `count` posts that are least likely to be benign, worst first. Ties keep their order."""
    first = next(scored)

    def posts() -> Iterator[tuple[float, Row, list[float]]]:
        for batch, scores in chain([first], scored):
            harm = scorer.harm(scores.probabilities)
            outputs = np.column_stack([scores.probabilities, *scores.attributes.values()])
            for at in np.argsort(-harm, kind="stable")[:count]:
                # Copies, since a row of Parquet or of an array keeps its whole batch alive.
                row = replace(batch.rows[at], fields=batch.rows[at].fields.copy())
                yield float(harm[at]), row, outputs[at].tolist()

    worst = heapq.nlargest(count, posts(), key=itemgetter(0))
    yield replace(first[0], rows=[]), scorer.score([])  # An input without rows has an output too.
    for start in range(0, len(worst), BATCH_SIZE):
        _, rows, outputs = zip(*worst[start : start + BATCH_SIZE], strict=True)
        classes, attributes = np.hsplit(np.array(outputs), [len(scorer.classes)])
        named = dict(zip(scorer.attributes, attributes.T, strict=True))
        yield replace(first[0], rows=list(rows)), Scores(classes, named)

"""Write the word vectors of an unpacked spaCy model to a `.vec` file, without spaCy.

    python scripts/export_spacy_vectors.py MODEL_FOLDER spacy-lg-100.vec --dimensions 100

Words are lower-cased: a word keeps its own vector, or else takes its most frequent spelling's.
"""

import argparse
import json
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hatezoo.console import note
from hatezoo.errors import HatezooError
from hatezoo.files import atomic_path, check_writable

# The axes are fitted on frequent words, which the long tail would otherwise outvote.
PCA_WORDS = 50_000


def string_key(word: str) -> int:
    """spaCy's key for a string: MurmurHash64A of its UTF-8 bytes, with seed 1."""
    multiplier, mask = 0xC6A4A7935BD1E995, 2**64 - 1
    data = word.encode("utf-8", "surrogatepass")
    whole = len(data) - len(data) % 8
    state = 1 ^ (len(data) * multiplier & mask)
    for (block,) in struct.iter_unpack("<Q", data[:whole]):
        block = block * multiplier & mask
        block = (block ^ block >> 47) * multiplier & mask
        state = (state ^ block) * multiplier & mask
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * multiplier & mask
    state = (state ^ state >> 47) * multiplier & mask
    return state ^ state >> 47


def read_key_rows(path: Path) -> dict[int, int]:
    """Read `key2row`, a MessagePack map of unsigned integers."""
    data = path.read_bytes()

    def integers(position: int) -> Iterator[int]:
        while position < len(data):
            tag = data[position]
            width = 0 if tag < 0x80 else {0xCC: 1, 0xCD: 2, 0xCE: 4, 0xCF: 8}[tag]
            yield int.from_bytes(data[position + 1 : position + 1 + width]) if width else tag
            position += 1 + width

    try:
        values = integers({0xDE: 3, 0xDF: 5}.get(data[0], 1))
        return dict(zip(values, values, strict=True))
    except (IndexError, KeyError, ValueError) as error:
        raise HatezooError(f"{path} is damaged. Unpack the model again.") from error


def lower_case_rows(vocab: Path) -> dict[str, int]:
    """Each lower-cased word's row in the model's table, most frequent first."""
    key_rows = read_key_rows(vocab / "key2row")
    # spaCy stores its keys by frequency. It omits a few reserved strings ("number", "root"),
    # which their capitalised spellings fill in.
    rank = {key: position for position, key in enumerate(key_rows)}
    strings = json.loads((vocab / "strings.json").read_bytes())
    keys = {word: string_key(word) for word in strings if word.split() == [word]}
    words = sorted((word for word in keys if keys[word] in rank), key=lambda w: rank[keys[w]])
    rows: dict[str, int] = {}
    for word in words:
        if word == word.lower() or word.lower() not in rows:
            rows[word.lower()] = key_rows[keys[word]]
    return rows


def reduce(table: np.ndarray, frequent_rows: list[int], dimensions: int) -> np.ndarray:
    """Project a table on the leading principal axes of its frequent rows."""
    frequent = np.asarray(table[frequent_rows], dtype=np.float64)
    axes = np.linalg.eigh(np.cov(frequent, rowvar=False))[1][:, ::-1][:, :dimensions]
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(dimensions)])
    return (table - frequent.mean(axis=0)) @ axes


def export(model: Path, out: Path, dimensions: int | None = None) -> int:
    """Write the `.vec` file, and return its number of words."""
    check_writable(out)
    vocabs = sorted(path.parent for path in model.glob("**/key2row"))
    if len(vocabs) != 1:
        raise HatezooError(f"{model} holds {len(vocabs)} spaCy models. Name a folder with one.")
    rows = lower_case_rows(vocabs[0])
    table = np.asarray(np.load(vocabs[0] / "vectors", mmap_mode="r", allow_pickle=False))
    if dimensions is not None and dimensions != table.shape[1]:
        if not 0 < dimensions < table.shape[1]:
            raise HatezooError(f"--dimensions must be between 1 and {table.shape[1]}.")
        table = reduce(table, list(rows.values())[:PCA_WORDS], dimensions)
    line = "%s" + " %.3f" * table.shape[1] + "\n"
    with atomic_path(out) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(f"{len(rows)} {table.shape[1]}\n")
        file.writelines(line % (word, *table[row].tolist()) for word, row in rows.items())
    return len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Export a spaCy model's word vectors.")
    parser.add_argument("model", type=Path, help="a folder with the model somewhere below it")
    parser.add_argument("out", type=Path, help="the .vec file to write")
    parser.add_argument("--dimensions", type=int, help="reduce the vectors by PCA")
    arguments = parser.parse_args()
    try:
        count = export(arguments.model, arguments.out, arguments.dimensions)
    except HatezooError as error:
        parser.exit(2, f"error: {error}\n")
    note(f"Wrote {count:,} words to {arguments.out}.")


if __name__ == "__main__":
    main()

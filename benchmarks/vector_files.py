"""Time and peak memory of `load_vectors` on generated files of the real files' shapes.

    python benchmarks/vector_files.py [--google-news] [--rows N]

Each load runs in a new process, beside a plain line-by-line loop that keeps the same words.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

GLOVE_TWITTER = (1_200_000, 100)
GOOGLE_NEWS = (3_000_000, 300)
VOCABULARY = 30_000
DISTINCT_VECTORS = 997  # Reused in turn, so that writing the file takes seconds.


def generate(path: Path, rows: int, dimension: int, binary: bool) -> None:
    """Write a GloVe text file, or a binary word2vec file."""
    vectors = np.random.default_rng(0).normal(0, 0.5, (DISTINCT_VECTORS, dimension)).astype("<f4")
    values = [
        vector.tobytes() if binary else " ".join(f"{value:.5f}" for value in vector).encode()
        for vector in vectors
    ]
    with path.open("wb", buffering=1 << 20) as file:
        if binary:
            file.write(b"%d %d\n" % (rows, dimension))
        file.writelines(b"word%d %b\n" % (row, values[row % len(values)]) for row in range(rows))


def plain_text(path: Path, words: list[str]) -> np.ndarray:
    """The usual loop: split every line, and convert the wanted ones."""
    wanted, found = set(words), {}
    with path.open(encoding="utf-8") as file:
        for line in file:
            word, *values = line.rstrip().split(" ")
            if word in wanted:
                found[word] = np.array(values, dtype=np.float32)
    return np.stack([found[word] for word in words])


def plain_binary(path: Path, words: list[str]) -> np.ndarray:
    """The usual loop: read each word a byte at a time, and then its vector."""
    wanted, found = set(words), {}
    with path.open("rb") as file:
        rows, dimension = map(int, file.readline().split())
        for _ in range(rows):
            word = b"".join(iter(lambda: file.read(1), b" ")).strip().decode()
            values = file.read(4 * dimension)
            if word in wanted:
                found[word] = np.frombuffer(values, dtype="<f4")
    return np.stack([found[word] for word in words])


def measure(*, google_news: bool = False, rows: int | None = None, repeats: int = 3) -> dict:
    """Medians for one generated file, which is in the page cache if memory allows.

    `speedup` is the plain loop's seconds over ours. Ours include importing hatezoo, matching
    across case, and checking every row's width.
    """
    full_rows, dimension = GOOGLE_NEWS if google_news else GLOVE_TWITTER
    rows = rows or full_rows
    with tempfile.TemporaryDirectory(prefix="hatezoo-vectors-") as folder:
        path = Path(folder) / ("vectors.bin" if google_news else "vectors.txt")
        generate(path, rows, dimension, binary=google_news)
        file_bytes = path.stat().st_size
        pairs = [
            (_spawn("hatezoo", path, rows), _spawn("plain", path, rows)) for _ in range(repeats)
        ]
    if len({run["checksum"] for pair in pairs for run in pair}) != 1:
        raise RuntimeError("load_vectors and the plain loop read different vectors.")
    result: dict[str, Any] = {
        "format": "word2vec binary" if google_news else "GloVe text",
        "rows": rows,
        "dimension": dimension,
        "file_mb": file_bytes / 1e6,
        "words": len(_vocabulary(rows)),
    }
    for side, prefix in enumerate(("", "baseline_")):
        for figure in ("seconds", "cpu_seconds", "peak_mb"):
            result[prefix + figure] = median(pair[side][figure] for pair in pairs)
    return result | {"speedup": result["baseline_seconds"] / result["seconds"]}


def _vocabulary(rows: int) -> list[str]:
    return [f"word{row}" for row in range(0, rows, max(rows // VOCABULARY, 1))][:VOCABULARY]


def _spawn(loader: str, path: Path, rows: int) -> dict[str, float]:
    command = [sys.executable, __file__, "--rows", str(rows), "--load", loader, str(path)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _load_here(loader: str, path: Path, rows: int) -> dict[str, float]:
    words = _vocabulary(rows)
    started, cpu_started = time.perf_counter(), time.process_time()
    if loader == "hatezoo":
        from hatezoo.preprocessing import load_vectors

        table = load_vectors(path, words)
    else:
        table = (plain_binary if path.suffix == ".bin" else plain_text)(path, words)
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu_started,
        "peak_mb": _peak_bytes() / 1e6,
        "checksum": zlib.crc32(table.tobytes()),
    }


def _peak_bytes() -> int:
    # On Linux, getrusage carries over the peak of the process that started this one.
    if sys.platform == "linux":
        return 1024 * int(Path("/proc/self/status").read_bytes().split(b"VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure load_vectors on generated files.")
    parser.add_argument("--google-news", action="store_true", help="add a 3.6 GB binary file")
    parser.add_argument("--rows", type=int, help="generate this many rows instead")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--load", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.load:
        loader, path = arguments.load
        print(json.dumps(_load_here(loader, Path(path), arguments.rows)))
        return
    for google_news in (False, True) if arguments.google_news else (False,):
        result = measure(google_news=google_news, rows=arguments.rows, repeats=arguments.repeats)
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()

"""Fits the weights in the counter's estimate.rs to the `ctok` reconstruction of Claude's tokenizer.

Needs Python 3.12 and `pip install ctok numpy regex scipy`. From the project's root:

    python scripts/fit_claude_estimate.py FOLDER...

Each folder holds UTF-8 samples, each about a page long, of one kind of text. Every kind counts the same. One sample in
four is kept out of the fit, and the table that is printed is for those. The weights are printed as Rust.
"""

import base64
import json
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import ctok
import numpy as np
import regex
from numpy.typing import NDArray
from scipy.optimize import lsq_linear
from scipy.sparse import csr_array

Floats = NDArray[np.float64]

# These and `features` mirror crates/toolshape-tokens/src/estimate.rs.
VOCABULARY_SIZE = 16384
UNIT = 64
KINDS = {
    "small letter": range(0x61, 0x7B),
    "capital": range(0x41, 0x5B),
    "space": b" ",
    "line end": b"\r\n",
    "quote": b'"',
    "joiner": b"-./_",
    "rule": b"#*=",
    "other ASCII": range(0x80),
    "Latin": range(0xC0, 0xCE),
    "Greek, Cyrillic": range(0xCE, 0xD4),
    "Armenian, Hebrew, Arabic": range(0xD4, 0xE0),
    "South and Southeast Asian": range(0xE0, 0xE2),
    "symbols": b"\xe2\xee\xef",
    "kana": b"\xe3",
    "Han": range(0xE4, 0xEA),
    "Hangul": range(0xEA, 0xEE),
    "four bytes": range(0xF0, 0x100),
}
PLACES = FIRST, REPEAT, SAME_KIND, OTHER = range(4)
WIDTH = 1 + len(PLACES) * len(KINDS)

CLAUDE = "4.8"
# An estimate that is too low overflows a client, so it costs this many times more than one as much too high.
PENALTY = 60.0
# Samples are aimed this much over their true count, for text unlike any of them.
MARGIN = 1.05


@cache
def tiktoken_rs() -> Path:
    manifest = Path(__file__).parent.parent / "crates/toolshape-tokens/Cargo.toml"
    command = ["cargo", "metadata", "--format-version=1", "--manifest-path", str(manifest)]
    metadata = json.loads(subprocess.check_output(command))
    versions = [package for package in metadata["packages"] if package["name"] == "tiktoken-rs"]
    newest = max(versions, key=lambda package: [int(part) for part in package["version"].split(".")])
    return Path(newest["manifest_path"]).parent


@cache
def splitter() -> regex.Pattern[str]:
    source = (tiktoken_rs() / "src/tiktoken_ext/openai_public.rs").read_text()
    return regex.compile("|".join(regex.findall(r'r#"(.*)"#', source)))


@cache
def ranks() -> dict[bytes, int]:
    lines = (tiktoken_rs() / "assets/o200k_base.tiktoken").read_text().splitlines()
    return {base64.b64decode(line.split()[0]): rank for rank, line in enumerate(lines[:VOCABULARY_SIZE])}


def tokens(piece: bytes) -> int:
    parts = [bytes([byte]) for byte in piece]
    while pairs := [(r, i) for i in range(len(parts) - 1) if (r := ranks().get(parts[i] + parts[i + 1]))]:
        at = min(pairs)[1]
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return len(parts)


@cache
def kind(byte: int) -> int | None:
    return next((index for index, members in enumerate(KINDS.values()) if byte in members), None)


@cache
def features(piece: bytes) -> tuple[int, ...]:
    """The least and most that a piece may cost, its tokens, then its characters by kind and place."""
    row = [0] * WIDTH
    if len(piece) == 1 or piece.isdigit():
        return (1, 1, *row)
    row[0] = tokens(piece)
    leads = [byte for byte in piece if kind(byte) is not None]
    for last, byte in zip([None, *leads], leads):
        place = FIRST if last is None else REPEAT if last == byte else SAME_KIND if kind(last) == kind(byte) else OTHER
        row[1 + len(PLACES) * (kind(byte) or 0) + place] += 1
    return (max((row[0] + 1) // 2, (len(piece) + 15) // 16), len(piece) + 1, *row)


class Samples:
    """Texts as counts of distinct feature rows, with their true totals."""

    def __init__(self, paths: list[Path]) -> None:
        texts = [path.read_bytes().decode() for path in paths]
        frame = ctok.token_count("a", CLAUDE) - 1
        self.truth = np.array([ctok.token_count(text, CLAUDE) - frame for text in texts], dtype=float)
        self.kinds = np.array([path.parent.name for path in paths])
        columns: dict[tuple[int, ...], int] = {}
        cells = Counter(
            (sample, columns.setdefault(features(piece.encode()), len(columns)))
            for sample, text in enumerate(texts)
            for piece in splitter().findall(text)
        )
        self.counts = csr_array((np.array(list(cells.values()), dtype=float), tuple(np.array(list(cells)).T)))
        table = np.array(list(columns), dtype=float)
        self.least, self.most, self.rows = table[:, 0], table[:, 1], table[:, 2:]

    def ratios(self, weights: Floats) -> Floats:
        costs = np.clip((self.rows @ weights + UNIT // 2) // UNIT, self.least, self.most)
        return np.asarray(self.counts @ costs / self.truth)


def fit(samples: Samples) -> Floats:
    """Least squares without the rounding, then a search along one or two weights at a time with it."""
    share = np.array([1 / np.sum(samples.kinds == name) for name in samples.kinds])
    scale = np.sqrt(share) / samples.truth
    fixed = samples.counts @ (samples.most == 1).astype(float)
    # A pull towards zero keeps the weights of rare characters sane.
    design = np.vstack([samples.counts @ samples.rows * scale[:, None], 3e-3 * np.eye(WIDTH)])
    target = np.concatenate([(1.1 * samples.truth - fixed) * scale, np.zeros(WIDTH)])
    least = np.array([0.0] + [-2, -1, -1, -2] * len(KINDS))
    start = np.round(lsq_linear(design, target, bounds=(least, 3)).x * UNIT)

    def loss(weights: Floats) -> float:
        error = np.log(samples.ratios(weights) / MARGIN)
        drift = 2e-6 * np.sum((weights - start) ** 2)
        return float(share @ (np.where(error < 0, PENALTY, 1) * error**2) + drift)

    weights, best, random = start, loss(start), np.random.default_rng(0)
    for _ in range(60_000):
        trial = weights.copy()
        moved = random.choice(WIDTH, random.integers(1, 3), replace=False)
        trial[moved] += random.choice([-16, -8, -4, -2, -1, 1, 2, 4, 8, 16], len(moved))
        if np.all(trial >= least * UNIT) and (value := loss(trial)) < best:
            weights, best = trial, value
    return np.asarray(weights)


def main(folders: list[str]) -> None:
    paths = [path for folder in folders for path in sorted(Path(folder).iterdir())]
    if len(paths) < 4:
        sys.exit(__doc__)
    weights = fit(Samples([path for index, path in enumerate(paths) if index % 4]))
    unseen = Samples(paths[::4])
    ratios = unseen.ratios(weights)
    for name in [*np.unique(unseen.kinds), "all"]:
        part = ratios if name == "all" else ratios[unseen.kinds == name]
        covered = f"{np.mean(part >= 1):4.0%} of {len(part):3} at or above"
        print(f"{name:16} {covered}, mean {part.mean():.2f}, from {part.min():.2f} to {part.max():.2f}")
    print(f"\nconst PER_TOKEN: i64 = {weights[0]:.0f};")
    for name, row in zip(KINDS, weights[1:].reshape(len(KINDS), -1).astype(int).tolist()):
        print(f"{row}, // {name}")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Runs generated programs through both evaluators, and fails if any answers differ."""

import argparse
import re
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from .evaluators import CRASH, Evaluator, difference
from .programs import FEATURES, generate
from .reducer import Files, reduce


def main() -> int:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("batch", type=Path, help="the `batch` example of gabion-kcl")
    parser.add_argument("--count", type=int, default=5000, help="how many programs to run")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--show", type=int, default=5, help="how many differences to shrink")
    parser.add_argument("--only", default="", help="shrink only the sorts that contain this text")
    parser.add_argument("--wild", action="store_true", help="include the known differences")
    options = parser.parse_args()
    oracle = [sys.executable, "-P", str(Path(__file__).resolve().with_name("oracle.py"))]
    with (
        closing(Evaluator(oracle)) as theirs,
        closing(Evaluator([str(options.batch.resolve())])) as ours,
    ):
        if theirs.ask({"main.k": "a = 1"}).json != '{"a": 1}':
            sys.exit(f"kcl-lib does not run under {sys.executable}")
        seeds = range(options.seed, options.seed + options.count)
        return 0 if compare(theirs, ours, seeds, options) else 1


def compare(theirs: Evaluator, ours: Evaluator, seeds: range, options: argparse.Namespace) -> bool:
    to_show = options.show
    counts = Counter(dict.fromkeys(["same value", "both fail", "kcl-lib aborts or hangs"], 0))
    features: Counter[str] = Counter()
    differing: dict[str, list[int]] = {}
    for seed in seeds:
        program = generate(seed, options.wild)
        expected, actual = theirs.ask(program.files), ours.ask(program.files)
        if sort := difference(expected, actual):
            differing.setdefault(sort, []).append(seed)
            if to_show > 0 and options.only in sort:
                to_show -= 1
                print(f"==== seed {seed}: {sort}")
                show(theirs, ours, program.files)
        elif expected == CRASH:
            counts["kcl-lib aborts or hangs"] += 1
        elif expected.json is None:
            counts["both fail"] += 1
        else:
            counts["same value"] += 1
            features.update(program.features)

    print(f"{len(seeds):6} programs, from seed {seeds.start}")
    for label, count in counts.items():
        print(f"{count:6} {label}")
    print(f"{sum(map(len, differing.values())):6} differ")
    for sort, found in differing.items():
        print(f"{len(found):10} {sort}: seeds {' '.join(map(str, found[:20]))}")
    print("Of those with the same value:")
    for feature in FEATURES:
        print(f"{features[feature]:6} use {feature}")
    return not differing


def show(theirs: Evaluator, ours: Evaluator, files: Files) -> None:
    def symptom(files: Files) -> tuple[str | None, str]:
        expected, actual = theirs.ask(files), ours.ask(files)
        # The first message keeps the reducer from straying to a fault of its own making.
        message = re.split(r"\n| error\[", expected.error or actual.error)[0]
        return difference(expected, actual), re.sub(r":\d+|\(.*?\)", "", message)[:100]

    original = symptom(files)
    files = reduce(files, lambda candidate: symptom(candidate) == original)
    for name, text in files.items():
        print(text if name == "main.k" else f"#file {name}\n{text}", end="")
    print(f"  kcl-lib: {theirs.ask(files)}\n  Gabion:  {ours.ask(files)}\n", flush=True)


if __name__ == "__main__":
    sys.exit(main())

"""Fill fuzz/corpus/ with the examples and, if present, the conformance cases."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FUZZ = Path(__file__).resolve().parent
CORPUS = Path(os.environ.get("GABION_CORPUS", FUZZ.parent.parent / "shared" / "corpus"))


def examples(pattern: str) -> Iterator[bytes]:
    for path in (FUZZ.parent / "examples").rglob(pattern):
        yield path.read_bytes()


def cases(directory: str) -> Iterator[dict[str, Any]]:
    for path in (CORPUS / directory).glob("*.jsonl"):
        yield from map(json.loads, path.read_bytes().splitlines())


def ub_sources() -> Iterator[bytes]:
    yield from examples("*.ub")
    yield from (case["source"].encode() for case in cases("ub"))


def kcl_sources() -> Iterator[bytes]:
    yield from examples("*.k")
    for case in cases("kcl"):
        yield from (text.encode() for name, text in case["files"].items() if name.endswith(".k"))


def main() -> None:
    for target in (FUZZ / "fuzz_targets").glob("*.rs"):
        sources = kcl_sources() if target.stem == "kcl" else ub_sources()
        seeds = {hashlib.sha256(source).hexdigest(): source for source in sources}
        directory = FUZZ / "corpus" / target.stem
        directory.mkdir(parents=True, exist_ok=True)
        for name, source in seeds.items():
            (directory / name).write_bytes(source)
        print(f"{len(seeds)} seeds in {directory}")


if __name__ == "__main__":
    main()

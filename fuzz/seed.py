"""Fill fuzz/corpus/ with the repository's .ub files and, if present, the conformance cases."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

FUZZ = Path(__file__).resolve().parent


def sources() -> Iterator[bytes]:
    for path in (FUZZ.parent / "examples").rglob("*.ub"):
        yield path.read_bytes()
    corpus = Path(os.environ.get("GABION_CORPUS", FUZZ.parent.parent / "shared" / "corpus"))
    for cases in (corpus / "ub").glob("*.jsonl"):
        for line in cases.read_bytes().splitlines():
            yield json.loads(line)["source"].encode()


def main() -> None:
    seeds = {hashlib.sha256(source).hexdigest(): source for source in sources()}
    for target in (FUZZ / "fuzz_targets").glob("*.rs"):
        directory = FUZZ / "corpus" / target.stem
        directory.mkdir(parents=True, exist_ok=True)
        for name, source in seeds.items():
            (directory / name).write_bytes(source)
        print(f"{len(seeds)} seeds in {directory}")


if __name__ == "__main__":
    main()

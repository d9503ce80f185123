"""Answers for kcl-lib as the `batch` example does for Gabion: a line of JSON in, and one out."""

import contextlib
import importlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

# kcl-lib declares no types.
kcl: Any = importlib.import_module("kcl_lib.api")


def evaluate(api: Any, files: dict[str, str], entry: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory(dir=".") as directory, contextlib.chdir(directory):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        try:
            result = api.exec_program(kcl.ExecProgramArgs(k_filename_list=[entry]))
        except Exception as error:
            return failure("compile", str(error))
        if result.err_message:
            return failure("eval", result.err_message)
        return {"json": result.json_result, "log": result.log_message}


def failure(stage: str, message: str) -> dict[str, str]:
    plain = re.sub(r"\x1b\[[0-9;]*m", "", message).replace(f"{Path.cwd()}/", "")
    lines = (it.strip(" |^") for it in plain.splitlines() if not re.match(r"\s*\d+ \|", it))
    return {"error": " ".join(filter(None, lines)), "kind": stage}


def main() -> None:
    # Whatever the library writes to standard output must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    api = kcl.API()
    for line in sys.stdin:
        case = json.loads(line)
        print(json.dumps(evaluate(api, case["files"], case["entry"])), file=answers, flush=True)


if __name__ == "__main__":
    main()

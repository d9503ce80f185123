"""The two evaluators, each in a process that is started anew if it aborts or hangs."""

import contextlib
import json
import re
import select
import subprocess
import tempfile
from dataclasses import dataclass

PATIENCE_SECONDS = 20
# kcl-lib reports its own panics as if the program were at fault.
PANIC = re.compile(r"already (mutably )?borrowed|entered unreachable code")


@dataclass(frozen=True)
class Answer:
    json: str | None = None
    log: str = ""
    error: str = ""
    kind: str = ""

    def __str__(self) -> str:
        if self.json is None:
            return f"{self.kind}: {self.error}"
        return self.json + (f" after printing {self.log!r}" if self.log else "")


CRASH = Answer(kind="crash", error="the process aborted or hung")


class Evaluator:
    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.process: subprocess.Popen[bytes] | None = None
        # It holds whatever a process leaves behind when it aborts.
        self.directory = tempfile.TemporaryDirectory()

    def ask(self, files: dict[str, str]) -> Answer:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        process = self.process = self.process or subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, stderr=nowhere, cwd=self.directory.name
        )
        assert process.stdin and process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(json.dumps({"files": files, "entry": "main.k"}).encode() + b"\n")
            process.stdin.flush()
        is_ready = select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        line = process.stdout.readline() if is_ready else b""
        if not line.endswith(b"\n"):
            self.stop()
            return CRASH
        fields = json.loads(line)
        if PANIC.search(fields.get("error", "")):
            self.stop()
            return CRASH
        fields.pop("line", None)
        return Answer(**fields)

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def close(self) -> None:
        self.stop()
        self.directory.cleanup()


def difference(theirs: Answer, ours: Answer) -> str | None:
    """The sort of difference, if any. A crash of kcl-lib leaves nothing to compare with."""
    if ours == CRASH:
        return "Gabion crashes"
    if theirs == CRASH:
        return None
    if ours.json is None:
        is_excused = theirs.json is None and ours.kind != "kcl.unsupported"
        return None if is_excused else f"only Gabion fails ({ours.kind})"
    if theirs.json is None:
        return f"only kcl-lib fails ({theirs.kind})"
    if theirs.json != ours.json:
        return "the values differ"
    return "the logs differ" if theirs.log != ours.log else None

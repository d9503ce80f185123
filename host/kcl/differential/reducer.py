"""Shrinks a program for as long as it keeps a property, such as showing a difference."""

import itertools
import re
import textwrap
from collections.abc import Callable, Iterator

Files = dict[str, str]
# A stretch of the text, and what to try in its place.
Edit = tuple[int, int, str]

TOKEN = re.compile(r"""r?"(?:\\.|[^"\\])*"|'[^']*'|[()\[\]{},]""")


def reduce(files: Files, holds: Callable[[Files], bool], attempts: int = 2000) -> Files:
    tried: set[tuple[str, str]] = set()
    before = None
    while files != before:
        before = files
        for edits in (blocks, brackets):
            for name in before:
                # Later text goes first, since it is what uses the earlier.
                limit = len(files[name])
                pending = sorted(edits(files[name]), key=order(edits))
                while pending and len(tried) < attempts:
                    start, end, replacement = pending.pop()
                    text = files[name][:start] + replacement + files[name][end:]
                    if (name, text) in tried or len(text) >= len(files[name]):
                        continue
                    tried.add((name, text))
                    if holds(files | {name: text}):
                        files, limit = files | {name: text}, start
                        pending = sorted(edits(text), key=order(edits))
                        pending = [it for it in pending if edits is brackets or it[0] < limit]
            if files != before:
                break
    used = {name: text for name, text in files.items() if text or name == "main.k"}
    return used if holds(used) else files


def order(edits: Callable[[str], Iterator[Edit]]) -> Callable[[Edit], tuple[int, int]]:
    def saving(edit: Edit) -> int:
        return edit[1] - edit[0] - len(edit[2])

    return lambda edit: (edit[1] if edits is blocks else 0, saving(edit))


def blocks(text: str) -> Iterator[Edit]:
    """Drops a line with all that is indented under it, or keeps only the body of a branch."""
    for line in re.finditer(r"^( *)[^\s\]}].*\n", text, re.MULTILINE):
        margin = line[1]
        rest = re.compile(rf"(?:{margin}[ \]}}].*\n)*").match(text, line.end())
        end = rest.end() if rest else line.end()
        yield line.start(), end, ""
        if line[0].lstrip().startswith("if "):
            yield (
                line.start(),
                end,
                textwrap.indent(textwrap.dedent(text[line.end() : end]), margin),
            )


def brackets(text: str) -> Iterator[Edit]:
    """Drops an item of a bracket, or puts a constant or an inner part in place of an expression."""
    opened: list[list[int]] = []
    groups = []
    for token in TOKEN.finditer(text):
        if token[0] in ("(", "[", "{"):
            opened.append([token.start()])
        elif opened and token[0] == ",":
            opened[-1].append(token.start())
        elif opened and token[0] in (")", "]", "}"):
            marks = [*opened.pop(), token.start()]
            groups.append((marks[0], token.end()))
            yield marks[0] + 1, marks[-1], ""
            for start, end in itertools.pairwise(marks[:-1]):
                yield start + 1, end + 1, ""
            if len(marks) > 2:
                yield marks[-2], marks[-1], ""
    wholes = [it for it in groups if text[it[0]] == "("]
    wholes += [it.span(1) for it in re.finditer(r"(?:= |\bif )(.*[^\n:{\[])(?=:?\n)", text)]
    for start, end in wholes:
        for constant in ("1", '"a"', "True", "False", "[]", "{}", "(1)", '("a")'):
            yield start, end, constant
        for inner_start, inner_end in groups:
            if start <= inner_start and inner_end <= end:
                yield start, end, text[inner_start:inner_end]

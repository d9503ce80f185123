"""Compares Gabion's KCL evaluator with kcl-lib on generated programs: `cargo xtask differential`.

`programs` writes a program from a seed, with `schemas`, `statements`, `configs` and `expressions`.
Each of those is asked for a type and writes text of that type, so that most programs evaluate.
`evaluators` runs both sides, and `reducer` shrinks a program on which they differ.
"""

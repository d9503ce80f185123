"""The types of generated values, and what is known at one place in a program."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

T = TypeVar("T")
PLAIN = ("int", "str", "bool", "float")


@dataclass(frozen=True)
class Literals:
    texts: tuple[str, ...]


@dataclass(frozen=True)
class ListOf:
    item: Type


@dataclass(frozen=True)
class MapOf:
    item: Type


@dataclass(frozen=True)
class Union:
    members: tuple[Type, ...]


@dataclass(frozen=True)
class Function:
    parameters: tuple[tuple[str, Type], ...]
    required: int
    result: Type


@dataclass(frozen=True)
class Attribute:
    name: str
    type: Type
    # A default reads only attributes of a lower rank, wherever they are written, so none is cyclic.
    rank: float
    is_optional: bool = False
    has_default: bool = True
    # One without an annotation is known only to the lines of its own schema that follow it.
    is_declared: bool = True
    is_mixed_in: bool = False


@dataclass(eq=False)
class Schema:
    name: str
    package: str
    base: Schema | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    signature: Function | None = None
    index: Type | None = None
    features: set[str] = field(default_factory=set)

    def public(self) -> list[Attribute]:
        return [it for it in self.attributes.values() if it.is_declared and it.name[0] != "_"]

    def has_index(self) -> bool:
        return self.index is not None or (self.base is not None and self.base.has_index())

    def extends(self, other: Schema) -> bool:
        return self is other or (self.base is not None and self.base.extends(other))


Type = str | Literals | ListOf | MapOf | Union | Function | Schema


@dataclass(frozen=True)
class Variable:
    text: str
    type: Type
    # It may be None or Undefined.
    is_optional: bool = False
    is_attribute: bool = False


@dataclass
class Context:
    random: Random
    # Whether this program may use forms that KCL often refuses, although their types agree.
    is_daring: bool = False
    # Whether it may enter the areas that docs/kcl.md lists as known differences.
    is_wild: bool = False
    # KCL checks even an operand's dictionary against the type that its statement expects.
    expects_type: bool = False
    package: str = "main"
    # The name under which each other package is imported.
    imports: dict[str, str] = field(default_factory=dict)
    schemas: list[Schema] = field(default_factory=list)
    aliases: dict[Type, tuple[str, str]] = field(default_factory=dict)
    scope: tuple[Variable, ...] = ()
    serials: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def seeing(self, *variables: Variable) -> Context:
        """The same place with more variables, which hide earlier ones of the same name."""
        hidden = {it.text for it in variables}
        return replace(
            self, scope=(*(it for it in self.scope if it.text not in hidden), *variables)
        )

    def is_alone(self) -> bool:
        return self.package == "main" and not self.imports

    def typed(self, expects_type: bool = True) -> Context:
        return replace(self, expects_type=self.expects_type or expects_type)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def dares(self, probability: float) -> bool:
        return self.is_daring and self.chance(probability)

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def some(self, choices: Sequence[T], most: int) -> list[T]:
        return self.random.sample(choices, self.random.randint(0, min(most, len(choices))))

    def times(self, least: int, most: int) -> range:
        return range(self.random.randint(least, most))

    def name(self, stem: str) -> str:
        return f"{stem}{next(self.serials)}"

    def qualify(self, package: str, name: str) -> str:
        return name if package == self.package else f"{self.imports[package]}.{name}"

    def spell(self, type: Type) -> str:
        if type in self.aliases and self.chance(0.7):
            return self.qualify(*self.aliases[type])
        match type:
            case str():
                return type
            case Literals(texts):
                return " | ".join(texts)
            case ListOf(item):
                return f"[{self.spell(item)}]"
            case MapOf(item):
                return f"{{str:{self.spell(item)}}}"
            case Union(members):
                return " | ".join(map(self.spell, members))
            case Function(parameters, _, result):
                spelled = ", ".join(self.spell(it) for _, it in parameters)
                return f"({spelled}) -> {self.spell(result)}"
            case Schema():
                return self.qualify(type.package, type.name)

    def plain_type(self) -> Type:
        return self.random.choices(PLAIN, (5, 4, 2, 1))[0]

    def any_type(self, depth: int = 2) -> Type:
        roll = self.random.random()
        if self.schemas and roll < 0.2:
            return self.pick(self.schemas)
        if depth == 0 or roll < 0.52:
            return self.plain_type()
        # kcl-lib widens the literals of nested collections before it checks them.
        if roll < 0.55 and (depth == 2 or self.is_wild):
            return Literals(self.pick([('"tcp"', '"udp"'), ("1", "2", "3"), ('"auto"', "0")]))
        if roll < 0.62 and self.aliases:
            return self.pick(list(self.aliases))
        if roll < 0.76:
            return ListOf(self.any_type(depth - 1))
        if roll < 0.89:
            return MapOf(self.any_type(depth - 1))
        return self.union_type(depth)

    def union_type(self, depth: int = 2) -> Type:
        members: list[Type] = []
        while len(members) < 2 or self.chance(0.2):
            wants_schema = self.schemas and self.chance(0.3)
            member = self.pick(self.schemas) if wants_schema else self.any_type(depth - 1)
            # In a union, kcl-lib checks all keys against the first index signature.
            if isinstance(member, Schema) and member.has_index() and not self.is_wild:
                continue
            if member not in members and not isinstance(member, Union | Literals):
                members.append(member)
        # KCL gives up on a union if a dictionary lacks what an earlier schema requires.
        # It also reads `[a] | S | [b]` as one list type.
        if self.chance(0.7) or (len(members) > 2 and not self.is_wild):
            members.sort(key=lambda it: isinstance(it, Schema))
        return Union(tuple(members))


def has_literals(type: Type) -> bool:
    """Whether the type would be widened by an operator or a spread, and no longer fit."""
    if isinstance(type, ListOf | MapOf):
        return has_literals(type.item)
    return isinstance(type, Literals) or (
        isinstance(type, Union) and any(map(has_literals, type.members))
    )


def has_schemas(type: Type) -> bool:
    if isinstance(type, ListOf | MapOf):
        return has_schemas(type.item)
    return isinstance(type, Schema) or (
        isinstance(type, Union) and any(map(has_schemas, type.members))
    )


def indent(lines: Sequence[str]) -> str:
    return textwrap.indent("\n".join(lines), "    ")

"""Schemas with their mixins and protocols, and rules."""

import re
from dataclasses import replace

from . import configs, statements
from .configs import Slot
from .expressions import parameter_list
from .model import (
    PLAIN,
    Attribute,
    Context,
    Function,
    ListOf,
    Literals,
    MapOf,
    Schema,
    Type,
    Union,
    Variable,
    has_literals,
    indent,
)

# The types of index signatures. kcl-lib refuses literals there.
RESTS: tuple[Type, ...] = (*PLAIN, ListOf("int"), MapOf("str"), Union(("int", "str")))


def declare(context: Context) -> list[str]:
    """Adds a schema to the context, and gives the declarations that it takes."""
    schema = Schema(context.name("S"), context.package)
    head = f"schema {schema.name}"
    inner = context
    if context.schemas and context.chance(0.55):
        base = context.pick(context.schemas[-2:])
        # In kcl-lib, the checks of another package's schema do not see its parameters.
        if context.is_wild or base.package == context.package or not base.signature:
            inherit(context, schema, base)
    if schema.signature is None and schema.base is None and context.chance(0.15):
        parameters = tuple((context.name("p"), context.plain_type()) for _ in context.times(1, 2))
        schema.signature = Function(parameters, len(context.times(0, len(parameters))), "int")
    if schema.signature:
        head += f"[{parameter_list(context, schema.signature)}]"
        inner = context.seeing(*(Variable(*it) for it in schema.signature.parameters))
    if schema.base:
        head += f"({context.qualify(schema.base.package, schema.base.name)})"

    lines = []
    if schema.base is None and context.chance(0.12):
        schema.index = context.any_type(1) if context.is_wild else context.pick(RESTS)
        key = context.pick(["...str", "key: ...str"])
        lines.append(f"[{key}]: {context.spell(schema.index)}")
    lines += attributes(inner, schema)
    count = context.times(1, 2) if context.chance(0.3) else range(0)
    mixins = [mixin(context, schema, "\n".join(lines)) for _ in count]
    if mixins:
        schema.features.add("mixins")
        lines.insert(0, f"mixin [{', '.join(name for name, _ in mixins)}]")
    if context.chance(0.4):
        schema.features.add("check")
        lines.append(checks(inner, list(schema.attributes.values())))
    if any(isinstance(it.type, Union | Literals) and not it.is_optional for it in schema.public()):
        schema.features.add("unions")
    context.schemas.append(schema)
    return [*(text for _, texts in mixins for text in texts), f"{head}:\n{indent(lines)}"]


def inherit(context: Context, schema: Schema, base: Schema) -> None:
    schema.base, schema.signature = base, base.signature
    schema.index = base.index if context.dares(0.3) else None
    schema.attributes = {name: it for name, it in base.attributes.items() if it.is_declared}
    schema.features = base.features | {"inheritance"}


def variable(attribute: Attribute) -> Variable:
    return Variable(attribute.name, attribute.type, attribute.is_optional, is_attribute=True)


def below(context: Context, attributes: list[Attribute], rank: float) -> Context:
    return context.seeing(*(variable(it) for it in attributes if it.rank < rank))


def new_attribute(context: Context, schema: Schema) -> Attribute:
    rank, roll = context.random.random(), context.random.random()
    if roll < 0.08:
        return Attribute(context.name("_a"), context.any_type(1), rank)
    if roll < 0.2:
        return Attribute(
            context.name(context.pick(["a", "_a"])), context.plain_type(), rank, is_declared=False
        )
    if roll < 0.24:
        is_declared = context.chance(0.5)
        method = statements.signature(context, context.plain_type(), not is_declared)
        return Attribute(context.name("a"), method, rank, is_declared=is_declared)
    is_optional, has_default = context.chance(0.2), context.chance(0.7)
    type = context.any_type()
    if schema.has_index() and has_literals(type) and not context.is_wild:
        type = context.plain_type()
    return Attribute(context.name("a"), type, rank, is_optional, has_default)


def attributes(context: Context, schema: Schema) -> list[str]:
    inherited = [it for it in schema.attributes.values() if not isinstance(it.type, Function)]
    overridden = [replace(it, has_default=True) for it in context.some(inherited, 2)]
    own = [new_attribute(context, schema) for _ in context.times(1, 3 if schema.base else 5)]
    written = own + overridden
    context.random.shuffle(written)
    schema.attributes |= {it.name: it for it in written}
    every = list(schema.attributes.values())
    lines = declarations(context, written, every)

    changeable = [
        it
        for it in every
        if it.has_default and not it.is_optional and not isinstance(it.type, Function)
        if it.name.startswith("_") or context.chance(0.25)
    ]
    for it in context.some(changeable, 2):
        lines.append(statements.update(below(context, every, it.rank), [variable(it)]))
    if context.chance(0.12):
        it = Attribute(context.name("a"), context.plain_type(), 2, is_optional=True)
        inner = below(context, every, 2)
        bodies = [f"{it.name} = {configs.value(inner, it.type, 1, Slot())}" for _ in range(3)]
        lines.append(configs.branches(inner, bodies))
    if context.chance(0.05):
        lines.append(
            f"assert {statements.claim(below(context, every, 2), list(map(variable, every)))}"
        )
    return lines


def declarations(context: Context, written: list[Attribute], every: list[Attribute]) -> list[str]:
    lines = []
    for position, attribute in enumerate(written):
        known = [
            it for it in every if it.is_declared or it in written[:position] or context.dares(0.1)
        ]
        lines.append(declaration(below(context, known, attribute.rank), attribute))
    return lines


def declaration(context: Context, attribute: Attribute) -> str:
    name, type = attribute.name, attribute.type
    head = f"{name}{'?' if attribute.is_optional else ''}: {context.spell(type)}"
    if not attribute.is_declared:
        head = name
    if isinstance(type, Function):
        # In the lambda of an attribute, an assignment narrows the type of a local for kcl-lib.
        depth = 1 if context.is_wild else -1
        return f"{head} = {statements.function(context, type, depth)}"
    if not attribute.has_default:
        return head
    return f"{head} = {configs.value(context, type, context.pick([1, 1, 2]), Slot(True, True))}"


def checks(context: Context, attributes: list[Attribute]) -> str:
    subjects = [variable(it) for it in attributes]
    inner = context.seeing(*subjects)
    return f"check:\n{indent([statements.claim(inner, subjects) for _ in context.times(1, 3)])}"


def protocol(context: Context, attributes: list[Attribute]) -> tuple[str, str]:
    name = context.name("P") + "Protocol"
    lines = [
        f"{it.name}{'?' if it.is_optional else ''}: {context.spell(it.type)}" for it in attributes
    ]
    return name, f"protocol {name}:\n{indent(lines)}"


def mixin(context: Context, host: Schema, host_body: str) -> tuple[str, list[str]]:
    """Gives its name and its declarations, and adds its attributes to the host."""
    name = context.name("M") + "Mixin"
    seen = context.some([it for it in host.public() if not isinstance(it.type, Function)], 4)
    texts, head = [], f"{context.pick(['mixin', 'mixin', 'schema'])} {name}"
    if seen and context.chance(0.5):
        protocol_name, text = protocol(context, seen)
        texts, head = [text], f"mixin {name} for {protocol_name}"
    own = [
        replace(new_attribute(context, host), has_default=True, is_mixed_in=True)
        for _ in context.times(1, 2)
    ]
    lines = declarations(context, own, seen + own)
    changeable = [it for it in seen if it.has_default and not it.is_optional]
    if not context.is_wild:
        # If the host reads what its mixin sets, kcl-lib runs only a part of the mixin.
        changeable = [it for it in changeable if not re.search(rf"\S.*\b{it.name}\b", host_body)]
    for it in context.some(changeable, 1):
        lines.append(statements.update(below(context, seen + own, it.rank), [variable(it)]))
    if context.chance(0.2):
        lines.append(checks(context, seen + own))
    host.attributes |= {it.name: it for it in own if it.is_declared}
    return name, [*texts, f"{head}:\n{indent(lines)}"]


def rule(context: Context) -> list[str]:
    """A rule, perhaps with a parent, and a statement that applies it."""
    name, parent = context.name("R"), context.name("R")
    subjects = [it for it in context.scope if not isinstance(it.type, Function)]
    if context.chance(0.5):
        type: Type = context.plain_type()
        parameter = Variable(context.name("p"), type)
        return [
            f"rule {name}[{parameter.text}]:\n{indent([statements.claim(context, [parameter])])}",
            f"{context.name('v')} = {name}({configs.value(context, type, 1, Slot())})",
        ]
    return [
        f"rule {parent}:\n{indent([statements.claim(context, subjects)])}",
        f"rule {name}({parent}):\n{indent([statements.claim(context, subjects)])}",
        f"{context.name('v')} = {name}{context.pick(['()', ' {}'])}",
    ]

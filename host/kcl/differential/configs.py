"""Dictionaries, instances and the entries that merge into them."""

from dataclasses import dataclass, replace

from . import expressions
from .model import (
    PLAIN,
    Attribute,
    Context,
    Function,
    ListOf,
    MapOf,
    Schema,
    Type,
    Union,
    Variable,
    has_literals,
    indent,
)
from .templates import KEYS


@dataclass(frozen=True)
class Slot:
    """Where a value is written."""

    # Its type is declared, so a dictionary may stand for an instance.
    is_declared: bool = False
    may_span_lines: bool = False


def value(context: Context, type: Type, depth: int, slot: Slot) -> str:
    context = context.typed(slot.is_declared)
    if isinstance(type, Union) and context.chance(0.8):
        type = context.pick(type.members)
    if isinstance(type, Schema | MapOf) and context.chance(0.7 if depth > 0 else 0.4):
        return construct(context, type, depth, slot)
    if isinstance(type, ListOf) and context.chance(0.6):
        return items(context, type, depth, slot)
    return expressions.expression(context, type, depth)


def construct(context: Context, type: Schema | MapOf, depth: int, slot: Slot) -> str:
    if isinstance(type, MapOf):
        return braces(context, entries(context, type, depth, slot), slot)
    if (
        slot.is_declared
        and not (type.signature and type.signature.required)
        and context.chance(0.5)
    ):
        # A dictionary that sets an attribute of a mixin does not convert.
        own = {
            it.name: it
            for it in type.attributes.values()
            if not it.is_mixed_in or context.dares(0.3)
        }
        return body(context, replace(type, attributes=own), depth, slot)
    heirs = [it for it in context.schemas if it.extends(type)]
    return instance(context, context.pick(heirs) if context.chance(0.2) else type, depth, slot)


def instance(context: Context, schema: Schema, depth: int, slot: Slot) -> str:
    return f"{head(context, schema)} {body(context, schema, depth, slot)}"


def head(context: Context, schema: Schema) -> str:
    arguments = expressions.arguments(context, schema.signature, 0) if schema.signature else ""
    return context.qualify(schema.package, schema.name) + arguments


def body(context: Context, schema: Schema, depth: int, slot: Slot) -> str:
    """A configuration that sets every required attribute."""
    context, slot = context.typed(), replace(slot, is_declared=True)
    required = [it for it in schema.public() if not (it.has_default or it.is_optional)]
    context.random.shuffle(required)
    taken = {it.name for it in required if isinstance(it.type, str) or context.chance(0.6)}
    lines = []
    for it in required:
        text = value(context, it.type, depth - 1, slot)
        lines.append(f"{it.name}{context.pick([' =', ' =', ':'])} {text}")
        if isinstance(it.type, str) and context.chance(0.3):
            context = context.seeing(Variable(it.name, it.type))
    return braces(context, lines + entries(context, schema, depth, slot, taken), slot)


def patch(context: Context, type: Schema | MapOf, depth: int, may_span_lines: bool = False) -> str:
    """A configuration to merge into a value that is complete already."""
    slot = Slot(isinstance(type, Schema), may_span_lines)
    return braces(context, entries(context.typed(), type, max(depth, 1), slot, is_patch=True), slot)


def members(type: Schema | MapOf) -> list[Attribute]:
    if isinstance(type, MapOf):
        return [Attribute(key, type.item, 0, has_default=False) for key in KEYS]
    extra = members(MapOf(type.index)) if type.index else []
    return [it for it in type.public() if not isinstance(it.type, Function)] + extra


def entries(
    context: Context,
    type: Schema | MapOf,
    depth: int,
    slot: Slot,
    taken: set[str] | None = None,
    is_patch: bool = False,
) -> list[str]:
    free = [it for it in members(type) if it.name not in (taken or ())]
    sources = [it.text for it in context.scope if it.type == type and not it.is_optional]
    lines = [f"**{context.pick(sources)}"] if sources and not taken and context.chance(0.15) else []
    is_set = is_patch or bool(lines)
    for member in context.some(free, 3 if depth > 0 else 1 if depth == 0 else 0):
        is_set = is_set or (taken is not None and not member.has_default)
        line = entry(context, member, depth - 1, slot, is_set)
        # Under `if` and `**`, kcl-lib widens literals, and refuses an heir in place of its base.
        is_bare = has_literals(member.type) or has_heirs(context, member.type)
        roll = 1 if is_bare and not context.is_wild else context.random.random()
        if roll < 0.15 and slot.may_span_lines:
            line = branches(
                context, [entry(context, member, depth - 1, slot, is_set) for _ in range(3)]
            )
        elif roll < 0.22:
            line = f"**{braces(context, [line], slot)}"
        lines.append(line)
        if context.chance(0.12):
            lines.append(entry(context, member, depth - 1, slot, is_set=True))
    return lines


def has_heirs(context: Context, type: Type, depth: int = 3) -> bool:
    match type:
        case ListOf(item) | MapOf(item):
            return has_heirs(context, item, depth)
        case Union(alternatives):
            return any(has_heirs(context, it, depth) for it in alternatives)
        case Schema() if depth > 0:
            inner = [it.type for it in members(type)]
            is_base = any(it.base is type for it in context.schemas)
            return is_base or any(has_heirs(context, it, depth - 1) for it in inner)
    return False


def entry(context: Context, member: Attribute, depth: int, slot: Slot, is_set: bool) -> str:
    """`is_set` says that the key may hold a value already, with which `:` could conflict."""
    key, type = member.name, member.type
    roll = context.random.random()
    if member.is_optional and roll < 0.15:
        return f"{key} = {context.pick(['None', 'Undefined'])}"
    is_complete = member.has_default and not member.is_optional
    if roll < 0.6 and (isinstance(type, MapOf) or (isinstance(type, Schema) and is_complete)):
        plain = [it for it in members(type) if not (has_literals(it.type) or it.is_mixed_in)]
        paths = members(type) if context.is_daring else plain
        if roll < 0.3 and paths:
            return f"{key}.{entry(context, context.pick(paths), depth - 1, slot, True)}"
        if isinstance(type, Schema) and not context.is_wild:
            # kcl-lib widens the literal in a dictionary of one key, in most places.
            kept = {name: it for name, it in type.attributes.items() if not has_literals(it.type)}
            type = replace(type, attributes=kept)
        inner = entries(context, type, depth + 1, slot, is_patch=is_set)
        return f"{key}: {braces(context, inner, slot)}"
    if roll < 0.45 and isinstance(type, ListOf):
        if context.chance(0.2) and (name := expressions.name_of(context, type)):
            return f"{key} += {name}"
        return f"{key} += {items(context, type, depth, slot)}"
    operator = ":" if (context.dares(0.2) if is_set else context.chance(0.35)) else " ="
    return f"{key}{operator} {value(context, type, depth, slot)}"


def items(context: Context, type: ListOf, depth: int, slot: Slot) -> str:
    lines = [
        value(context, type.item, depth - 1, slot) for _ in context.times(0, 3 if depth > 0 else 1)
    ]
    if (
        slot.may_span_lines
        and context.chance(0.2)
        # kcl-lib takes one level of brackets off the items under an `else`.
        and (context.is_wild or type.item in PLAIN)
    ):
        inline = replace(slot, may_span_lines=False)
        lines.append(branches(context, [value(context, type.item, 0, inline) for _ in range(3)]))
    if context.chance(0.1) and (context.is_daring or not has_literals(type)):
        lines.append(f"*{expressions.expression(context, type, 0)}")
    return enclose(context, lines, slot, "[]")


def branches(context: Context, bodies: list[str]) -> str:
    """An `if` over the first of three bodies, and perhaps `elif` and `else` over the others."""
    heads = [f"if {test(context)}:"]
    heads += [f"elif {test(context)}:"] if context.chance(0.25) else []
    heads += ["else:"] if context.chance(0.5) else []
    return "\n".join(f"{head}\n{indent([it])}" for head, it in zip(heads, bodies, strict=False))


def test(context: Context) -> str:
    """kcl-lib checks a dictionary in the condition of an entry as if it were the entry."""
    while "{" in (text := expressions.condition(context)) and not context.is_wild:
        pass
    return text


def braces(context: Context, lines: list[str], slot: Slot) -> str:
    return enclose(context, lines, slot, "{}")


def enclose(context: Context, lines: list[str], slot: Slot, brackets: str) -> str:
    text = ", ".join(lines)
    if lines and slot.may_span_lines and ("\n" in text or len(text) > 40 or context.chance(0.3)):
        text = f"\n{indent(lines)}\n"
    return brackets[0] + text + brackets[1]

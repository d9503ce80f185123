"""Expressions of one line. Each can be an operand as it stands."""

import re
from collections.abc import Iterator

from . import configs, templates
from .model import (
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
    has_schemas,
)


def expression(context: Context, type: Type, depth: int = 2) -> str:
    is_exact = has_literals(type) and not context.dares(0.2)
    known = [
        it for it in reachable(context) if fits(it.type, type) and not (is_exact and it.is_optional)
    ]
    if known and context.chance(0.85 if depth <= 0 else 0.35):
        return read(context, context.pick(known), depth)
    if depth <= 0 or context.chance(0.2) or is_exact or isinstance(type, Function):
        return literal(context, type, depth)
    callees = [
        (it.text, it.type)
        for it in reachable(context)
        if isinstance(it.type, Function) and fits(it.type.result, type)
    ]
    if callees and context.chance(0.4):
        name, function = context.pick(callees)
        return name + arguments(context, function, depth - 1)
    if context.chance(0.15):
        return indirect(context, type, depth - 1)
    return operation(context, type, depth - 1)


def fits(actual: Type, wanted: Type) -> bool:
    if isinstance(actual, Schema) and isinstance(wanted, Schema):
        return actual.extends(wanted)
    return actual == wanted or (isinstance(wanted, Union) and actual in wanted.members)


def reachable(context: Context) -> Iterator[Variable]:
    """The variables in scope, their attributes and their entries."""
    for variable in context.scope:
        yield variable
        dot = "?." if variable.is_optional else "."
        if isinstance(variable.type, Schema):
            for it in variable.type.public():
                is_optional = variable.is_optional or it.is_optional
                yield Variable(variable.text + dot + it.name, it.type, is_optional)
        elif isinstance(variable.type, MapOf):
            yield Variable(
                variable.text + dot + context.pick(templates.KEYS), variable.type.item, True
            )
        elif isinstance(variable.type, ListOf):
            yield Variable(f"{variable.text}?[0]", variable.type.item, True)


def read(context: Context, variable: Variable, depth: int) -> str:
    if not variable.is_optional:
        return variable.text
    return f"({variable.text} or {literal(context, variable.type, min(depth, 0))})"


def literal(context: Context, type: Type, depth: int) -> str:
    match type:
        case str():
            return context.pick(templates.LITERALS[type])
        case Literals(texts):
            return context.pick(texts)
        case ListOf(item):
            items = [expression(context, item, depth - 1) for _ in context.times(0, 3)]
            return f"[{', '.join(items)}]"
        case Union(members):
            return literal(context, context.pick(members), depth)
        case Function(parameters, _, result):
            inner = context.typed().seeing(*(Variable(*it) for it in parameters))
            return f"{lambda_head(context, type)} {{ {expression(inner, result, depth)} }}"
        case MapOf(item) if context.expects_type and not context.dares(0.2):
            key, keys = context.name("k"), context.some(templates.KEYS, 2)
            return f"{{{key} = {expression(context, item, depth - 1)} for {key} in {keys}}}"
        case MapOf() | Schema():
            return configs.construct(context, type, depth, configs.Slot())


def lambda_head(context: Context, function: Function) -> str:
    result = f" -> {context.spell(function.result)}" if context.chance(0.6) else ""
    return f"lambda {parameter_list(context, function)}".rstrip() + result


def parameter_list(context: Context, function: Function) -> str:
    texts = []
    for position, (name, type) in enumerate(function.parameters):
        is_bare = type in ("int", "str") and context.chance(0.2)
        text = name if is_bare else f"{name}: {context.spell(type)}"
        default = "" if position < function.required else f" = {literal(context, type, 0)}"
        texts.append(text + default)
    return ", ".join(texts)


def arguments(context: Context, function: Function, depth: int) -> str:
    count = context.random.randint(function.required, len(function.parameters))
    # One with defaults is known by more than its type, so its parameters have names.
    has_names = function.required < len(function.parameters) or context.dares(0.3)
    by_position = (
        count if context.chance(0.5) or not has_names else context.random.randint(0, count)
    )
    texts = [
        ("" if position < by_position else f"{name}=") + argument(context, type, depth)
        for position, (name, type) in enumerate(function.parameters[:count])
    ]
    return f"({', '.join(texts)})"


def argument(context: Context, type: Type, depth: int) -> str:
    return configs.value(
        context.typed(), type, depth, configs.Slot(is_declared=context.chance(0.3))
    )


def indirect(context: Context, type: Type, depth: int) -> str:
    """Forms that can give a value of any type."""
    roll = context.random.random()
    holders = [
        (schema, it)
        for schema in context.schemas
        for it in schema.public()
        if it.type == type and not it.is_optional
    ]
    if holders and roll < 0.25:
        schema, attribute = context.pick(holders)
        return f"({literal(context, schema, depth)}).{attribute.name}"
    if roll < 0.4:
        function = Function(((context.name("p"), context.any_type(1)),), 1, type)
        return f"({literal(context, function, depth)}){arguments(context, function, depth)}"
    # Among several packages, kcl-lib may look for the schema of a cast in the wrong one.
    may_cast = isinstance(type, Schema) and (context.is_wild or context.is_alone())
    if roll < 0.55 and (isinstance(type, str) or may_cast or context.dares(0.3)):
        return f"([{expression(context, type, depth)}, 1, 'a'][0] as {context.spell(type)})"
    return fill(
        context,
        context.pick(templates.DARING if context.dares(0.3) else templates.ANY),
        type,
        depth,
    )


def operation(context: Context, type: Type, depth: int) -> str:
    match type:
        case "bool" if context.chance(0.15):
            inner, head = loop(context, depth, is_quantifier=True)
            return f"({context.pick(['all', 'any'])} {head} {{ {condition(inner, depth)} }})"
        case "str" if context.scope and context.chance(0.25):
            return interpolation(context)
        case str():
            return fill(context, context.pick(templates.PLAIN[type]), type, depth)
        # kcl-lib checks a dictionary in a comprehension one level too deep against a schema.
        case MapOf(item) if has_schemas(item) and not context.is_wild:
            return fill(context, context.pick(templates.MAP), type, depth)
        case ListOf(item) | MapOf(item) if context.chance(0.45):
            return comprehension(context, type, item, depth)
        case ListOf(item):
            if (sliced := name_of(context, type)) and context.chance(0.2):
                return sliced + context.pick(["[:2]", "[1:]", "[::-1]", "[-2:]", "[::2]"])
            special = templates.LIST_OF.get(item, []) if isinstance(item, str) else []
            return fill(context, context.pick(templates.LIST + special), type, depth)
        case MapOf():
            forms = templates.MAP + ([] if context.expects_type else templates.MAP_LITERALS)
            return fill(context, context.pick(forms), type, depth)
        case Union(members):
            return expression(context, context.pick(members), depth + 1)
        case Schema() if context.chance(0.5):
            return f"({expression(context, type, depth)} | {configs.patch(context, type, depth)})"
        case _:
            return literal(context, type, depth + 1)


def fill(context: Context, template: str, type: Type, depth: int) -> str:
    types: dict[str, Type] = {"T": type, "U": context.any_type(1)}
    if isinstance(type, ListOf | MapOf):
        types["I"] = type.item

    def hole(found: re.Match[str]) -> str:
        bracket, name = found.groups()
        if name == "n":
            return str(context.random.randint(1, 4))
        if name == "key":
            return f'"{context.pick(templates.KEYS)}"'
        inner = types.get(name, name)
        wanted = ListOf(inner) if bracket == "[" else MapOf(inner) if bracket == "{" else inner
        return expression(context, wanted, depth)

    return re.sub(r"<([\[{]?)(\w+)[\]}]?>", hole, template)


def condition(context: Context, depth: int = 1) -> str:
    return expression(context, "bool" if context.chance(0.85) else context.any_type(1), depth)


def interpolation(context: Context) -> str:
    variables = [it for it in reachable(context) if not isinstance(it.type, Function)]
    parts = [context.pick(["", "v=", "$$", "a b "])]
    for variable in context.some(variables, 3):
        suffix = context.pick(["", "", "", "", ": #json"])
        if variable.type == "int" and not variable.is_optional:
            suffix = context.pick(["", " + 1", " * 2"])
        parts.append(f"${{{variable.text}{suffix}}}")
    return f'"{"-".join(parts)}"'


def quantified(context: Context, type: Type, depth: int) -> str:
    """A quantifier ranges over a name or a literal, and no other expression."""
    return name_of(context, type) or literal(context, type, depth)


def name_of(context: Context, type: Type) -> str | None:
    names = [it.text for it in reachable(context) if it.type == type and not it.is_optional]
    return context.pick(names) if names else None


def loop(context: Context, depth: int, is_quantifier: bool = False) -> tuple[Context, str]:
    """`x in xs` or `k, v in xs`, and the scope inside it."""
    item = context.any_type(1)
    key, value = context.name("k"), context.name("e")
    source = ListOf(item) if context.chance(0.65) else MapOf(item)
    collections: list[ListOf | MapOf] = [
        it.type for it in reachable(context) if isinstance(it.type, ListOf | MapOf)
    ]
    if collections and context.chance(0.6):
        source = context.pick(collections)
        item = source.item
    elif not is_quantifier and context.chance(0.4):
        return context.seeing(
            Variable(value, "int")
        ), f"{value} in range({len(context.times(0, 4))})"
    text = (quantified if is_quantifier else expression)(context, source, depth)
    is_map = isinstance(source, MapOf)
    if context.chance(0.5):
        return context.seeing(Variable(value, "str" if is_map else item)), f"{value} in {text}"
    inner = context.seeing(Variable(key, "str" if is_map else "int"), Variable(value, item))
    return inner, f"{key}, {value} in {text}"


def comprehension(context: Context, type: Type, item: Type, depth: int) -> str:
    if context.chance(0.15):
        name = context.name("e")
        inner = context.seeing(Variable(name, item if isinstance(type, ListOf) else "str"))
        return f"(filter {name} in {quantified(context, type, depth)} {{ {condition(inner)} }})"
    is_quantifier = isinstance(type, ListOf) and context.chance(0.2)
    inner, head = loop(context, depth, is_quantifier)
    if is_quantifier:
        return f"(map {head} {{ {expression(inner, item, depth)} }})"
    clauses = f"for {head}"
    if context.chance(0.3):
        clauses += f" if {condition(inner)}"
    if context.chance(0.15):
        inner, head = loop(inner, 0)
        clauses += f" for {head}"
    if isinstance(type, ListOf):
        return f"[{expression(inner, item, depth)} {clauses}]"
    key = f'("k" + str({expression(inner, context.pick(["int", "str"]), 0)}))'
    return (
        f"{{{key} {':' if context.dares(0.5) else '='} {expression(inner, item, depth)} {clauses}}}"
    )

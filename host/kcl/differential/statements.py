"""Assignments, `if` statements and lambdas, as they appear at top level and inside bodies."""

from dataclasses import replace

from . import configs
from .configs import Slot
from .expressions import condition, expression, lambda_head
from .model import Context, Function, ListOf, MapOf, Schema, Type, Variable, has_literals, indent


def define(context: Context, name: str, type: Type, depth: int = 2) -> str:
    # Without its annotation, a variable would have the type of whichever member it was given.
    is_declared = context.chance(0.3 if isinstance(type, str) else 0.85) or has_literals(type)
    annotation = f": {context.spell(type)}" if is_declared else ""
    return f"{name}{annotation} = {configs.value(context, type, depth, Slot(is_declared, True))}"


def reassign(context: Context, variable: Variable) -> str:
    context, name, type = context.typed(), variable.text, variable.type
    if context.chance(0.65):
        match type:
            case "int":
                return f"{name} {context.pick('++-*|')}= {expression(context, type, 1)}"
            case "str" | "float" | ListOf():
                return f"{name} += {expression(context, type, 1)}"
            case MapOf() | Schema() if not may_set_part(context, variable) or context.chance(0.6):
                return f"{name} |= {configs.patch(context, type, 1, True)}"
            case MapOf() | Schema():
                member = context.pick(configs.members(type))
                return f"{name}.{member.name} = {expression(context, member.type, 1)}"
    return f"{name} = {configs.value(context, type, 1, Slot(may_span_lines=True))}"


def may_set_part(context: Context, variable: Variable) -> bool:
    """Whether kcl-lib puts the configuration over such a change to an attribute varies."""
    assert isinstance(variable.type, MapOf | Schema)
    return bool(configs.members(variable.type)) and (context.is_wild or not variable.is_attribute)


def update(context: Context, variables: list[Variable], depth: int = 2) -> str:
    """Assigns to some of `variables` again, perhaps under conditions."""
    if depth == 0 or context.chance(0.5):
        return reassign(context, context.pick(variables))
    bodies = [
        "\n".join(update(context, variables, depth - 1) for _ in context.times(1, depth))
        for _ in range(3)
    ]
    # A condition that reads the variable would have these setters run early.
    others = tuple(it for it in context.scope if context.is_wild or it not in variables)
    return configs.branches(replace(context, scope=others), bodies)


def claim(context: Context, subjects: list[Variable]) -> str:
    """The condition of a check or an assertion. It depends on the values, and mostly holds."""
    subject = context.pick(subjects) if subjects else Variable("1", "int")
    name = subject.text
    match subject.type:
        case "int" | "float":
            forms = [f"{name} != 13", f"-50000 < {name} < 1000000", f"{name} >= -5000"]
        case "str":
            forms = [f"len({name}) < 150", f'{name} != "WEB"', f'not {name}.startswith("42-")']
        case ListOf() | MapOf():
            forms = [f"len({name}) <= 12", f"all item in {name} {{ item != None }}"]
        case _:
            forms = [f"{name} != None", f'typeof({name}) != "NoneType"']
    text = condition(context) if context.chance(0.008) else context.pick(forms)
    if subject.is_optional:
        text += f" if {name}"
    elif context.chance(0.25):
        text += f" if {condition(context)}"
    return text + (f", {expression(context, 'str', 0)}" if context.chance(0.4) else "")


def signature(context: Context, result: Type, may_have_defaults: bool = True) -> Function:
    """A function's type cannot spell defaults, so one that is known by its type has none."""
    required = [(context.name("p"), context.any_type(1)) for _ in context.times(0, 2)]
    optional = [
        (context.name("p"), context.plain_type()) for _ in context.times(0, may_have_defaults)
    ]
    return Function((*required, *optional), len(required), result)


def function(context: Context, type: Function, depth: int = 2) -> str:
    head = lambda_head(context, type)
    context = context.typed().seeing(*(Variable(*it) for it in type.parameters))
    lines = []
    locals: list[Variable] = []
    for _ in context.times(0, depth + 1):
        roll = context.random.random()
        if locals and roll < 0.45:
            lines.append(update(context, locals))
        elif depth > 1 and roll > 0.85:
            name, inner = context.name("g"), signature(context, context.plain_type())
            lines.append(f"{name} = {function(context, inner, depth - 1)}")
            context = context.seeing(Variable(name, inner))
        else:
            local = Variable(context.name(context.pick(["t", "_t"])), context.any_type(1))
            lines.append(define(context, local.text, local.type, 1))
            locals.append(local)
            context = context.seeing(local)
    if locals and context.chance(0.1):
        lines.append(f"assert {claim(context, locals)}")
    if isinstance(type.result, Function):
        lines.append(function(context, type.result, depth - 1))
    else:
        lines.append(configs.value(context, type.result, depth, Slot(may_span_lines=True)))
    return f"{head} {{\n{indent(lines)}\n}}"

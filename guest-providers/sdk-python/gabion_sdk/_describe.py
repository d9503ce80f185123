"""A provider's schema, in the contract's terms."""

import inspect
import json
from collections.abc import Callable
from typing import Any, get_type_hints

from wit_world.exports import schema

from ._kinds import Coexistence, Provider, Resource, overrides
from ._shapes import Mark, encode, kebab, marked, members, outputs_of, type_text


def library(provider: Provider) -> schema.Library:
    config = provider.config
    return schema.Library(
        name=provider.name,
        version=provider.version,
        description=provider.description,
        config=schema.Shape(fields(config), []) if config else None,
        location_fields=marked(config, Mark.LOCATION) if config else [],
        resources=[resource(each) for each in provider.resources],
        data_sources=[kind(each) for each in provider.data_sources],
        actions=[kind(each) for each in provider.actions],
        functions=[signature(each) for each in provider.functions],
        annotations=[],
    )


def resource(owner: type[Resource[Any, Any]]) -> schema.ResourceKind:
    described = kind(owner)
    if owner.COEXISTS is not None:
        claim = Coexistence(owner.COEXISTS)
        identifies = marked(owner, Mark.IDENTITY) or overrides(owner, "identify")
        if claim is Coexistence.APART and not identifies:
            raise TypeError(f"{owner.__name__} needs Mark.IDENTITY or `identify` to coexist apart")
        described.annotations.append(("coexists", json.dumps(claim.value)))
    # This SDK gives no advice.
    described.annotations.append(("settled-by", "[]"))
    if owner.REPEATABLE:
        described.annotations.append(("repeatable", "true"))
    return schema.ResourceKind(
        kind=described,
        schema_version=1,
        replace_fields=marked(owner, Mark.REPLACE),
        stable_outputs=marked(outputs_of(owner), Mark.STABLE),
        marker_field=next(iter(marked(owner, Mark.MARKER)), None),
    )


def kind(owner: type) -> schema.Kind:
    if inspect.isabstract(owner):
        missing = ", ".join(sorted(vars(owner)["__abstractmethods__"]))
        raise TypeError(f"{owner.__name__} lacks these methods: {missing}")
    inputs = schema.Shape(fields(owner), [])
    outputs = fields(outputs_of(owner))
    name = kebab(owner.__name__)
    return schema.Kind(name, description(owner), inputs, outputs, annotations(owner))


def annotations(owner: type) -> list[tuple[str, str]]:
    given = {
        "file": next(iter(marked(owner, Mark.FILE)), None),
        "reads": [[name] for name in marked(owner, Mark.READS)],
        "filters": marked(owner, Mark.FILTERS),
        "on-delete": marked(owner, Mark.ON_DELETE),
        "public": marked(outputs_of(owner), Mark.PUBLIC),
        "volatile": marked(outputs_of(owner), Mark.VOLATILE),
    }
    return [(name, json.dumps(value)) for name, value in given.items() if value]


def signature(function: Callable[..., object]) -> schema.Signature:
    parameters = fields(function)
    returns = type_text(get_type_hints(function)["return"])
    name = kebab(function.__name__)
    return schema.Signature(name, description(function), parameters, False, returns)


def description(owner: Callable[..., object]) -> str:
    text = inspect.cleandoc(owner.__doc__ or "")
    # A dataclass with no docstring is given its signature as one.
    return "" if text.startswith(f"{owner.__name__}(") else text


def fields(owner: Callable[..., object]) -> list[schema.Field]:
    return [
        schema.Field(
            name=member.name,
            description=member.description,
            type=type_text(member.hint),
            default=None if member.default is None else json.dumps(encode(member.default)),
            sensitive=Mark.SENSITIVE in member.extras,
            annotations=[],
        )
        for member in members(owner)
    ]

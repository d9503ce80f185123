"""Reads schemas from type hints, and converts values to and from what JSON can hold."""

import base64
import dataclasses
import enum
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from ._kinds import Kind

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", bytes: "bytes"}


class Mark(enum.Enum):
    """Goes after a field's type, as in `Annotated[str, "The description.", Mark.REPLACE]`."""

    REPLACE = enum.auto()
    """An input whose change replaces the object."""
    IDENTITY = enum.auto()
    """An input that names the object, so that two nodes never manage it."""
    SENSITIVE = enum.auto()
    """A secret, masked wherever it is shown."""
    STABLE = enum.auto()
    """An output that an update never changes."""
    MARKER = enum.auto()
    """The `dict[str, str]` input that carries ownership markers."""
    LOCATION = enum.auto()
    """A configuration field that says where objects live, such as a region."""
    FILE = enum.auto()
    """The input with the path of the file or directory that the object is."""
    FILTERS = enum.auto()
    """An input that, when it is set, leaves out a part of a directory that the kind reads."""
    ON_DELETE = enum.auto()
    """An input that only governs the delete, so that of a replacement gets its desired value."""
    READS = enum.auto()
    """An input with the path of a file or directory that the kind reads."""
    PUBLIC = enum.auto()
    """An output that tells nothing of a secret input, so it does not become secret with one."""
    VOLATILE = enum.auto()
    """An output that changes without an update, so a difference is no drift."""


@dataclasses.dataclass(frozen=True)
class Member:
    """A field of a dataclass, or a parameter of a function."""

    attribute: str
    hint: Any
    default: object

    @property
    def name(self) -> str:
        return kebab(self.attribute)

    @property
    def extras(self) -> tuple[object, ...]:
        return get_args(self.hint)[1:] if get_origin(self.hint) is Annotated else ()

    @property
    def description(self) -> str:
        return " ".join(extra for extra in self.extras if isinstance(extra, str))


def kebab(name: str) -> str:
    """`dns-record` for `DNSRecord`, and `from` for `from_`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name)
    return words.strip("_").replace("_", "-").lower()


@functools.cache
def members(owner: Callable[..., object]) -> tuple[Member, ...]:
    hints = get_type_hints(owner, include_extras=True)
    if dataclasses.is_dataclass(owner):
        return tuple(
            Member(field.name, hints[field.name], default_of(field))
            for field in dataclasses.fields(owner)
        )
    if isinstance(owner, type):
        raise TypeError(f"{owner.__name__} needs the decorator @dataclass")
    parameters = inspect.signature(owner).parameters
    if missing := [name for name in [*parameters, "return"] if name not in hints]:
        raise TypeError(f"{owner.__name__} has no type hint for: {', '.join(missing)}")
    return tuple(Member(name, hints[name], None) for name in parameters)


def default_of(field: dataclasses.Field[object]) -> object:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return None if field.default is dataclasses.MISSING else field.default


def marked(owner: Callable[..., object], mark: Mark) -> list[str]:
    return [member.name for member in members(owner) if mark in member.extras]


def outputs_of(kind: type) -> type:
    """The second type argument of the kind's base."""
    for ancestor in kind.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            origin, arguments = get_origin(base), get_args(base)
            if origin and issubclass(origin, Kind) and isinstance(arguments[-1], type):
                return arguments[-1]
    raise TypeError(f"{kind.__name__} must name its outputs, as in Resource[None, Outputs]")


def bare(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def optional_of(hint: Any) -> Any:
    """`T` for `T | None`, and otherwise `None`."""
    if get_origin(hint) not in (Union, UnionType):
        return None
    others = [argument for argument in get_args(hint) if argument is not NoneType]
    return others[0] if len(others) == 1 else None


def type_text(hint: Any) -> str:
    """The type in the syntax of Gabion's language."""
    hint = bare(hint)
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in SCALARS:
        return SCALARS[hint]
    if inner := optional_of(hint):
        return f"optional({type_text(inner)})"
    if origin is list:
        return f"list({type_text(arguments[0])})"
    if origin is dict and arguments[0] is str:
        return f"map({type_text(arguments[1])})"
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if marked(hint, Mark.SENSITIVE):
            raise TypeError(f"mark the field that holds {hint.__name__} sensitive, not its part")
        fields = (f"{member.name}: {type_text(member.hint)}" for member in members(hint))
        return f"object({{ {', '.join(fields)} }})"
    raise TypeError(
        f"{hint} cannot be in a schema; use str, int, float, bool, bytes, list[T], dict[str, T], "
        "T | None or a dataclass"
    )


def decode(hint: Any, value: Any) -> Any:
    """`value` fits `hint`, since the host has checked it against the schema."""
    hint = bare(hint)
    if value is None:
        return None
    if inner := optional_of(hint):
        return decode(inner, value)
    if get_origin(hint) is list:
        return [decode(get_args(hint)[0], item) for item in value]
    if get_origin(hint) is dict:
        return {key: decode(get_args(hint)[1], item) for key, item in value.items()}
    if hint is bytes:
        return base64.b64decode(value)
    if hint in SCALARS:
        return float(value) if hint is float else value
    return hint(**{it.attribute: decode(it.hint, value.get(it.name)) for it in members(hint)})


def encode(value: object) -> object:
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        return {kebab(name): encode(getattr(value, name)) for name in names}
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, Mapping):
        return {key: encode(item) for key, item in value.items()}
    return value

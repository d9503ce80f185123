"""The classes that a provider's kinds extend. In each, `self` is the kind's inputs."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

Config = TypeVar("Config")
Inputs = TypeVar("Inputs")
Outputs = TypeVar("Outputs")


class Found(Generic[Outputs]):
    """A live object, and those of its inputs that could be read back, which show any drift."""

    def __init__(self, outputs: Outputs, /, **inputs: object) -> None:
        self.outputs = outputs
        self.inputs = inputs


@dataclass(frozen=True)
class Prior(Generic[Inputs, Outputs]):
    """An object as it was recorded."""

    inputs: Inputs
    outputs: Outputs
    changed: frozenset[str]
    """The attributes whose desired value differs from the recorded or the observed one."""
    kept: frozenset[str] = frozenset()
    """The attributes that must stay as the live object has them. They are never `changed`."""


class Coexistence(enum.Enum):
    """When two objects can exist at once, so that a replacement creates before it deletes."""

    APART = "apart"
    """When their identities differ, and what they occupy does not overlap."""
    ALWAYS = "always"
    """Even with equal inputs, as when the service picks each one's name."""


class Kind(ABC, Generic[Config, Outputs]):
    """`Config` is the provider's configuration class or `None`, and `Outputs` is a dataclass."""

    def validate(self, config: Config) -> None:
        """Raises `Invalid` for bad inputs, before anything is changed."""


class Resource(Kind[Config, Outputs]):
    """An object that Gabion creates, keeps as declared, and deletes.

    A run can be killed at any moment, so every method must be safe to repeat.
    """

    COEXISTS: ClassVar[Coexistence | None] = None
    REPEATABLE: ClassVar[bool] = False

    @classmethod
    def identify(cls, config: Config, known: Mapping[str, Any]) -> str | None:
        """One text for the object, where its name has several spellings; else use `Mark.IDENTITY`.

        `known` has the attributes that are known so far. If one that is needed is missing, the
        answer is `None`. It runs with no grants.
        """
        return None

    @classmethod
    def occupies(cls, config: Config, known: Mapping[str, Any]) -> Sequence[Sequence[str]]:
        """What the object holds that no other can, such as `[("ports", host, "443")]`.

        Two claims overlap when one starts with the other. `known` is as for `identify`.
        """
        return ()

    @abstractmethod
    def create(self, config: Config) -> Outputs: ...

    @abstractmethod
    def read(self, config: Config, outputs: Outputs | None) -> Found[Outputs] | None:
        """The live object: `None` only when it is gone, never when it could not be reached.

        With no `outputs`, look for it by the inputs, or raise `Unsupported`.
        """

    @abstractmethod
    def update(self, config: Config, prior: Prior[Self, Outputs]) -> Outputs: ...

    @abstractmethod
    def delete(self, config: Config, outputs: Outputs | None) -> None:
        """Succeeds when the object is already gone. A create that never ended has no `outputs`."""


def overrides(owner: type, method: str) -> bool:
    """Whether a resource has its own version of one of `Resource`'s class methods."""
    definers = (it for it in owner.__mro__ if isinstance(vars(it).get(method), classmethod))
    return next(definers) is not Resource


class DataSource(Kind[Config, Outputs]):
    """Something that is looked up and never changed."""

    @abstractmethod
    def read(self, config: Config) -> Outputs: ...


class Action(Kind[Config, Outputs]):
    """Something that is done at apply, and again whenever its trigger changes."""

    @abstractmethod
    def run(self, config: Config) -> Outputs: ...


@dataclass(frozen=True, kw_only=True)
class Provider:
    """All that a provider offers. `config` is a dataclass, and functions run with no grants."""

    name: str
    version: str
    description: str
    config: type | None = None
    resources: Sequence[type[Resource[Any, Any]]] = ()
    data_sources: Sequence[type[DataSource[Any, Any]]] = ()
    actions: Sequence[type[Action[Any, Any]]] = ()
    functions: Sequence[Callable[..., object]] = ()

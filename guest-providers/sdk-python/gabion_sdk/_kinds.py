"""The classes that a provider's kinds extend. In each, `self` is the kind's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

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


class Kind(ABC, Generic[Config, Outputs]):
    """`Config` is the provider's configuration class or `None`, and `Outputs` is a dataclass."""

    def validate(self, config: Config) -> None:
        """Raises `Invalid` for bad inputs, before anything is changed."""


class Resource(Kind[Config, Outputs]):
    """An object that Gabion creates, keeps as declared, and deletes.

    A run can be killed at any moment, so every method must be safe to repeat.
    """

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

"""What a kind can ask of the call in progress."""

import json
import uuid
from pathlib import Path

from ._shapes import encode


class Host:
    """Answers outside a component, where there is no Gabion to ask."""

    def root(self) -> Path:
        return Path.cwd()

    def idempotency_token(self) -> str:
        return uuid.uuid4().hex

    def checkpoint(self, outputs: str) -> None:
        """There is no journal to write to."""


host = Host()


def resolve(path: str) -> Path:
    """The absolute path for one that starts at the project's root, as those in a factory do."""
    return host.root() / path


def idempotency_token() -> str:
    """The same for every attempt at one create, even across a crash."""
    return host.idempotency_token()


def checkpoint(outputs: object) -> None:
    """Durably records a create's outputs so far, so that a later failure loses no object."""
    host.checkpoint(json.dumps(encode(outputs), allow_nan=False))

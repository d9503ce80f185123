"""A Gabion provider. `gabion provider build` makes provider.wasm of it."""

from dataclasses import dataclass
from typing import Annotated, Self

from gabion_sdk import DataSource, Found, Invalid, Mark, Prior, Provider, Resource, resolve


@dataclass
class Counts:
    words: Annotated[int, "How many words the text has."]


@dataclass
class Note(Resource[None, Counts]):
    """A note, kept in a file."""

    path: Annotated[str, "Where the note is kept.", Mark.REPLACE, Mark.IDENTITY]
    text: Annotated[str, "What it says."] = ""

    def validate(self, config: None) -> None:
        if not self.path:
            raise Invalid("path", "it is empty")

    def create(self, config: None) -> Counts:
        resolve(self.path).write_bytes(self.text.encode())
        return Counts(count_words(self.text))

    def read(self, config: None, outputs: Counts | None) -> Found[Counts] | None:
        if not resolve(self.path).exists():
            return None
        text = resolve(self.path).read_bytes().decode(errors="replace")
        return Found(Counts(count_words(text)), text=text)

    def update(self, config: None, prior: Prior[Self, Counts]) -> Counts:
        return self.create(config)

    def delete(self, config: None, outputs: Counts | None) -> None:
        resolve(self.path).unlink(missing_ok=True)


@dataclass
class Listing:
    names: Annotated[list[str], "The names of its files, in order."]


@dataclass
class Folder(DataSource[None, Listing]):
    """What a directory holds."""

    path: Annotated[str, "The directory."]

    def read(self, config: None) -> Listing:
        return Listing(sorted(entry.name for entry in resolve(self.path).iterdir()))


def count_words(text: str) -> int:
    """How many words a text has."""
    return len(text.split())


provider = Provider(
    name="notes",
    version="0.1.0",
    description="Keeps notes in files.",
    resources=[Note],
    data_sources=[Folder],
    functions=[count_words],
)

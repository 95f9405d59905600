"""Entry points, and who can reach them."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Location
from lsp_server.contracts.grades import Exposure


def route_label(methods: Iterable[str], path: str | None, handler: str) -> str:
    """Such as `GET, POST /login`. The handler stands for a path that is not known."""
    return f"{', '.join(methods)} {f'({handler})' if path is None else path}"


class Guard(Contract):
    """A check of who is calling."""

    name: str
    location: Location = Field(description="Where it is applied to the route.")
    exposure: Exposure = Field(description="Who gets past it.")
    note: str = Field(default="", description="What it depends on, or why it could not be read.")


class Route(Contract):
    methods: list[str] = Field(
        description="HTTP methods, or `ANY`, `WEBSOCKET`, `QUERY`, `TOOL` and the like."
    )
    path: str | None = Field(description="With every prefix. Null where it cannot be worked out.")
    framework: str
    handler: str
    location: Location = Field(description="The handler's `def` line.")
    exposure: Exposure
    guards: list[Guard] = Field(description="In the order in which they run.")
    claims: list[str] = Field(description="The standing claims that it reaches, worst first.")
    public: str | None = Field(
        default=None, description="Why it is public on purpose, if the settings say so."
    )

    @property
    def label(self) -> str:
        return route_label(self.methods, self.path, self.handler)


class RouteChange(Contract):
    """A route that a change added, removed, or opened to more people."""

    change: Literal["added", "removed", "opened"]
    methods: list[str]
    path: str | None
    handler: str
    location: Location = Field(
        description="The handler's `def` line. For a removed route, in the merge base."
    )
    exposure: Exposure
    exposure_before: Exposure | None = Field(description="Null unless it was opened.")

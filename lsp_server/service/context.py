"""What an operation runs in."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.service.operation import PEOPLE, FrontEnd
from lsp_server.service.table import operation_named
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.service.messages import Result

_State = TypeVar("_State")


class Residence:
    """A workspace, and whatever stays in memory for it between requests."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._kept: dict[object, object] = {}
        self._lock = threading.RLock()

    def kept(self, make: Callable[[Workspace], _State]) -> _State:
        """The one `make(workspace)`. Requests run on several threads, so it must do its own locking."""
        with self._lock:
            if make not in self._kept:
                self._kept[make] = make(self.workspace)
            return cast(_State, self._kept[make])


@dataclass(frozen=True)
class Context:
    residence: Residence
    caller: FrontEnd
    reporter: Reporter = SILENT

    @property
    def workspace(self) -> Workspace:
        return self.residence.workspace

    @property
    def is_person(self) -> bool:
        return self.caller in PEOPLE

    def for_tracked_files(self) -> "Context":
        return replace(self, residence=Residence(self.workspace.tracked_part()))

    def run(self, name: str, arguments: Mapping[str, Any]) -> "Result":
        return operation_named(name).run(self, arguments)

"""Finding Semgrep's rules on disk. A name is never passed on, since Semgrep would download it."""

from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import Workspace

_USUAL_PLACES = (".semgrep.yml", ".semgrep.yaml", "semgrep.yml", "semgrep.yaml", ".semgrep")
_MAX_RULE_BYTES = 16 * 1024 * 1024


def semgrep_rules(workspace: Workspace, named: list[str]) -> tuple[bytes, ...]:
    """The content of each rule file. Only the user's own settings may name one outside the workspace."""
    users_own = workspace.loaded_settings.users_own.semgrep_rules
    contents = []
    for name in named or [name for name in _USUAL_PLACES if (workspace.root / name).exists()]:
        is_users = name in users_own
        place = workspace.root / (Path(name).expanduser() if is_users else workspace.relative(name))
        if not place.exists():
            fix = "Name a file or a folder of rules. Rules are never downloaded."
            raise ClaimantError(
                f"`semgrep_rules` names {name}, which does not exist.", fix, code=ErrorCode.NOT_FOUND
            )
        for file in _rule_files(place):
            contents.append(
                read_bytes(file if is_users else workspace.root / workspace.relative(file), _MAX_RULE_BYTES)
            )
    if not contents:
        fix = "Put them in .semgrep.yml or .semgrep/, or name them in the setting `semgrep_rules`."
        raise ClaimantError("semgrep has no local rules to run.", fix, code=ErrorCode.NOT_FOUND)
    return tuple(contents)


def _rule_files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    files = (file for file in place.rglob("*.y*ml") if not file.stem.endswith((".test", ".fixed")))
    return sorted(f for f in files if not any(part.startswith(".") for part in f.relative_to(place).parts))

"""The rows of `policy/settings.toml`, about the settings of frameworks and the options of calls."""

from functools import cache

import msgspec
from msgspec import field

from lsp_server.contracts.grades import Severity
from lsp_server.engine.models.rows import Names, Row
from lsp_server.workspace.files import parse_toml
from lsp_server.workspace.resources import shipped


class SettingTest(Row):
    """Holds if the setting meets any of these. With none stated, it holds if the setting is given."""

    name: Names = []
    position: int | None = None
    """In a call."""
    values: list[bool | int | str] = field(default=[], name="is")
    """Literals or library names. It is one of them, or a collection that has one."""
    matches: str = ""
    """A regular expression for its whole text, or for that of an element."""
    first: bool = False
    """Of a collection, only the first element counts."""
    below: int | None = None
    none: bool = False
    empty: bool = False
    absent: bool = False


class Setting(SettingTest, kw_only=True):
    """A harmful value. Without `call`, in any variable, attribute, key, keyword or header of that name."""

    message: str
    """`{}` stands for the setting's name, or for what is called where the row names no setting."""
    type: str = "insecure_setting"
    cwe: int | None = None
    severity: Severity | None = None
    """Each where it is not the claim type's."""
    call: Names = []
    """It also fits a subclass, and a call that is given the class first, as `add_middleware` is."""
    each: str = ""
    """An argument that may be a table of further options, each entry of which is judged by itself."""
    under: Names = []
    """The variable, attribute or key that must hold the setting or the call's result."""
    imports: Names = []
    """The file must import one of these packages."""
    also: list[SettingTest] = []
    unless: list[SettingTest] = []
    unless_set: Names = []
    """Settings that make it harmless, wherever production gives them a value."""
    doubt: str = ""
    """What must hold besides, and often does not. It makes the claim `heuristic`."""


class DeploymentWords(Row):
    """In the names of files, classes, functions and variables, and in what a condition compares with."""

    development: list[str]
    ambiguous: list[str]
    """As `development`, but in a file's name only beside one of `settings`."""
    production: list[str]
    settings: list[str]
    switches: list[str]
    """Of the options by which an operator gives up a protection."""


class _File(Row):
    deployment: DeploymentWords
    setting: list[Setting]


def shipped_settings() -> list[Setting]:
    return _file().setting


def deployment_words() -> DeploymentWords:
    return _file().deployment


@cache
def _file() -> _File:
    text = (shipped("policy") / "settings.toml").read_text(encoding="utf-8")
    return msgspec.convert(parse_toml(text, "policy/settings.toml"), _File)

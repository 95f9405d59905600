"""The keys of `claimant.toml`, in groups. An empty file gives a useful server."""

import re
from enum import Enum, auto
from typing import Annotated, Literal

from pydantic import Field, field_validator

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Basis, Mode, Severity

EvidenceMode = Literal["full", "ref_only"]
PromptFormat = Literal["markdown", "xml"]

BUILT_IN_TOOLS = ("ruff", "bandit", "semgrep")
_DISABLE = "Claim types or claimants (`ruff:S101`) to set aside; globs are allowed."
_SEVERITY = 'The severity to give a claim type or a claimant, such as `xss = "low"`.'
_ROUTE_PATTERN = re.compile(r"(?:(?P<methods>\*|[A-Za-z]+(?:\s*,\s*[A-Za-z]+)*)\s+|(?=/))(?P<path>\S.*)")
_GUARD_NAME = re.compile(r"[\w*]+(?:\.[\w*]+)*")


class Restriction(Enum):
    """Marks a setting that a repository may not choose by itself."""

    NEEDS_TRUST = auto()
    """Names a program, an endpoint or a place outside the workspace."""

    USER_ONLY = auto()
    """Read from the user's own file alone."""


class TrustedSource(Contract):
    """Input that no attacker controls, such as a header that the proxy always sets."""

    source: str = Field(
        pattern=r"\S",
        description="The expression as a claim's message quotes it, or its start. `*` is any text.",
    )
    paths: list[str] = Field(
        default=[],
        description="The files in which it is trusted, as .gitignore patterns. The default is all.",
    )
    why: str = Field(pattern=r"\S", description="Why no attacker controls it.")


class DeclaredGuard(Contract):
    """A check of the caller that the engine cannot read, such as a decorator from a private library."""

    name: str = Field(
        description="A decorator, function or class: its dotted name, or the last parts. `*` is any text."
    )
    exposure: Literal["user", "privileged"] = Field(description="Who gets past it.")

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not (_GUARD_NAME.fullmatch(name) and name.strip("*.")):
            raise ValueError("Write a name such as `auth.staff_only`, without `@` or arguments")
        return name


class PublicRoute(Contract):
    """Routes that anyone is meant to reach."""

    route: str = Field(
        description="Methods and a path as `claimant routes` shows them, such as `POST /hooks/*`. "
        "`*` is any text, and a path alone stands for every method."
    )
    why: str = Field(description="Why it needs no guard.")

    @field_validator("why")
    @classmethod
    def _says_something(cls, why: str) -> str:
        if not why.strip():
            raise ValueError("Say why the route needs no guard")
        return why.strip()

    @field_validator("route")
    @classmethod
    def _is_a_pattern(cls, route: str) -> str:
        if not _ROUTE_PATTERN.fullmatch(route.strip()):
            raise ValueError(
                "Write methods and a path, such as `POST /hooks/*`, or a path that starts with `/`"
            )
        return route.strip()

    @property
    def methods_and_path(self) -> tuple[list[str], str]:
        """No methods means all."""
        parts = _ROUTE_PATTERN.fullmatch(self.route)
        assert parts is not None
        methods = re.findall(r"\w+", (parts["methods"] or "").upper())
        return [] if "ANY" in methods else methods, parts["path"]


class AnalysisSettings(Contract):
    exclude: list[str] = Field(default=[], description="Files not to analyse, as .gitignore patterns.")
    source_roots: list[str] = Field(default=[], description="Folders that absolute imports start from.")
    editor_mode: Mode = Field(default=Mode.REALTIME, description="How hard the engine looks on save.")
    untrusted_local_input: bool = Field(
        default=False,
        description="Treat arguments, the environment and standard input as an attacker's.",
    )
    untrusted_public_api: bool | list[str] = Field(
        default=False,
        description="Treat the arguments of public functions as an attacker's: in all modules, or in these.",
    )
    trusted_sources: list[TrustedSource] = Field(
        default=[],
        description="Set aside the claims that only these sources reach. Each has a `source` and a `why`.",
    )
    guards: list[DeclaredGuard] = Field(
        default=[], description="Your own checks of who is calling. Each has a `name` and an `exposure`."
    )
    public_routes: list[PublicRoute] = Field(
        default=[],
        description="Set aside the claims that these routes lack a check. Each has a `route` and a `why`.",
    )

    @property
    def public_modules(self) -> tuple[str, ...]:
        """`untrusted_public_api` as globs."""
        chosen = self.untrusted_public_api
        return tuple(chosen) if isinstance(chosen, list) else ("*",) * chosen


class Override(Contract):
    """What holds for some of the files only."""

    paths: list[str] = Field(min_length=1, description="The files, as .gitignore patterns.")
    disable: list[str] = Field(default=[], description=_DISABLE)
    severity: dict[str, Severity] = Field(default={}, description=_SEVERITY)


class ClaimSettings(Contract):
    min_basis: Basis | None = Field(default=None, description="Hide claims that are less well grounded.")
    disable: list[str] = Field(default=[], description=_DISABLE)
    severity: dict[str, Severity] = Field(default={}, description=_SEVERITY)
    overrides: list[Override] = Field(
        default=[], description="`disable` and `severity` for some `paths` only. A later table wins."
    )
    include_test_findings: bool = Field(
        default=False, description="Let Ruff's and Bandit's findings of asserts and secrets in tests stand."
    )
    tools: list[str] = Field(
        default=[],
        description="Run on save and in `check`: `ruff`, `bandit`, `semgrep`, or a name in `tool_commands`.",
    )
    tool_commands: Annotated[
        dict[str, Annotated[list[str], Field(min_length=1)]], Restriction.NEEDS_TRUST
    ] = Field(default={}, description="Programs that print SARIF, each as a name and its command.")
    tool_timeout: float = Field(default=300, gt=0, description="The seconds after which a tool is stopped.")
    semgrep_rules: list[str] = Field(
        default=[],
        description="Files or folders of Semgrep rules, in place of `.semgrep.yml` and `.semgrep/`.",
    )
    imports: list[str] = Field(
        default=[], description="SARIF or envelope files to import, as globs. The editor watches them."
    )


class BundleSettings(Contract):
    evidence_mode: EvidenceMode = Field(
        default="full", description="`ref_only` gives places and digests without code."
    )
    forbidden_paths: list[str] = Field(
        default=[],
        description="Files whose text never leaves, as .gitignore patterns. Yours and the workspace's both "
        "hold, and add to `.env` files and key files. `!pattern` lets one of those defaults in.",
    )
    mask_secrets: Annotated[bool, Restriction.NEEDS_TRUST] = Field(
        default=True, description="Mask keys, tokens and passwords in everything that is exported."
    )
    mask_personal_data: bool = Field(
        default=False, description="Also mask e-mail addresses, phone numbers and card numbers."
    )
    token_budget: int | None = Field(
        default=None, ge=1, description="The most tokens that a prompt may have, unless `--budget` is given."
    )
    prompt_format: PromptFormat = Field(default="markdown", description="How a prompt is laid out.")
    signing_key: Annotated[str | None, Restriction.USER_ONLY] = Field(
        default=None,
        description="The SSH key that signs, in place of git's SSH signing key, or `none`. "
        "`claimant key choose` sets it.",
    )
    allowed_signers: Annotated[str | None, Restriction.USER_ONLY] = Field(
        default=None,
        description="The file of the only signers to accept, unless `--allowed-signers` is given. "
        "An unsigned bundle then fails.",
    )
    revoked_keys: Annotated[str | None, Restriction.USER_ONLY] = Field(
        default=None, description="The file of revoked keys, unless `--revoked-keys` is given."
    )
    agent_command: Annotated[list[str], Restriction.NEEDS_TRUST] = Field(
        default=[], description="The program and arguments that `flow submit` sends a prompt to."
    )
    agent_timeout: float = Field(
        default=1800, gt=0, description="How many seconds `flow submit` waits for the agent to finish."
    )


class AgentSettings(Contract):
    audit_url: Annotated[str | None, Restriction.NEEDS_TRUST] = Field(
        default=None, description="A PostgreSQL URL for the audit log, in place of SQLite."
    )
    audit_retention_days: Annotated[int, Restriction.NEEDS_TRUST] = Field(
        default=30, ge=0, le=100_000, description="How long a run stays replayable. 0 keeps runs for ever."
    )
    repositories: Annotated[dict[str, str], Restriction.NEEDS_TRUST] = Field(
        default={}, description="The folders that a spec may name as its `repo_id`, by name."
    )
    model_url: Annotated[str | None, Restriction.NEEDS_TRUST] = Field(
        default=None, description="An OpenAI-compatible endpoint, such as `http://127.0.0.1:8080/v1`."
    )
    model: str = Field(default="default", min_length=1, description="The model to ask at `model_url`.")
    model_key_variable: Annotated[str, Restriction.NEEDS_TRUST] = Field(
        default="CLAIMANT_MODEL_KEY", description="The environment variable that holds the endpoint's key."
    )
    model_timeout: float = Field(
        default=120, gt=0, le=86_400, description="Seconds to wait for a model, retries included."
    )
    model_max_tokens: int | None = Field(
        default=None, ge=1, description="The longest reply to ask for. Unset, the endpoint decides."
    )
    ceiling_timeout_ms: Annotated[int, Restriction.NEEDS_TRUST] = Field(
        default=600_000, ge=1, description="A spec that asks for more time than this needs a person."
    )
    ceiling_results: Annotated[int, Restriction.NEEDS_TRUST] = Field(
        default=5000, ge=1, description="A spec that asks for more paths or results than this needs a person."
    )
    ceiling_files: Annotated[int, Restriction.NEEDS_TRUST] = Field(
        default=100, ge=1, description="An edit of more files than this needs a person, whatever it allows."
    )
    resume_minutes: int = Field(default=60, ge=1, le=525_600, description="How long a resume token lasts.")
    cluster_address: Annotated[str | None, Restriction.NEEDS_TRUST] = Field(
        default=None, description="A Dask scheduler that runs campaigns, such as `tcp://host:8786`."
    )
    http_hosts: Annotated[list[str], Restriction.NEEDS_TRUST] = Field(
        default=[], description="Host names that `claimant serve` answers to, besides the one that it binds."
    )


class EditSettings(Contract):
    test_command: Annotated[list[str], Restriction.NEEDS_TRUST] = Field(
        default=[], description="The program and arguments that test an edit."
    )
    test_timeout: int = Field(default=600, ge=1, description="The most seconds that `test_command` may take.")


class RetrievalSettings(Contract):
    embedding_model: Annotated[str, Restriction.NEEDS_TRUST] = Field(
        default="Xenova/all-MiniLM-L6-v2",
        min_length=1,
        description="The ONNX model for `vector` and `hybrid` retrieval: a Hugging Face name, or a folder.",
    )


class Settings(
    RetrievalSettings, EditSettings, AgentSettings, BundleSettings, ClaimSettings, AnalysisSettings
):
    store: Annotated[str | None, Restriction.USER_ONLY] = Field(
        default=None, description="A folder that holds `ctx/` and `build/` in place of the workspace."
    )

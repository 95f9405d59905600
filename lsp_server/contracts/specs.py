"""What an agent may ask for. A spec states intent; the engines execute and judge."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Mode, Severity

WORKTREE = "worktree"
THIS_REPOSITORY = "."

Name = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]+$")]
SnapshotId = Annotated[str, Field(max_length=300, pattern=r"^(worktree|git:[^\x00-\x1f]+|snap:[0-9a-f]+)$")]


class Scope(Contract):
    """Which code a spec is about."""

    repo_id: Name = Field(description='"." for this workspace, or a name from the `repositories` setting.')
    snapshot_id: SnapshotId = Field(
        description='"worktree", "git:<rev>", or a "snap:<digest>" from an earlier result.'
    )
    parent_snapshot_id: SnapshotId | None = Field(
        default=None, description="An earlier snapshot, to learn which claims are new since then."
    )


class Output(Contract):
    evidence_mode: Literal["full", "ref_only"] = Field(
        default="full", description="`ref_only` gives places and digests without code."
    )


class AnalysisParams(Contract):
    mode: Mode | None = Field(default=None, description="`deep`, unless the limits choose the fast route.")
    severity_min: Severity = Field(default=Severity.INFO, description="Leave out less severe claims.")
    paths: list[Name] = Field(
        default=[], max_length=1000, description="Report on these files and folders alone."
    )


UNLIMITED_DEPTH = 20
"""A spec with the default limits gets the claims of `check`, from the same engine."""


class AnalysisLimits(Contract):
    max_paths: int = Field(default=200, ge=0, le=1_000_000, description="The most paths kept as evidence.")
    timeout_ms: int = Field(default=30_000, ge=1, le=86_400_000, description="When to return what there is.")
    max_depth: int = Field(
        default=UNLIMITED_DEPTH,
        ge=1,
        le=1000,
        description="The most calls that a path descends. The default, or more, cuts no path.",
    )


class AnalyzeSpec(Contract):
    """Find the claims of one template, or of all."""

    intent: Literal["analyze"] = "analyze"
    template_id: str = Field(
        default="", max_length=200, description='Such as "sql_injection". Empty or "*" means all.'
    )
    scope: Scope
    params: AnalysisParams = AnalysisParams.model_construct()
    limits: AnalysisLimits = AnalysisLimits.model_construct()
    output: Output = Output.model_construct()


class ExpansionPolicy(Contract):
    follow_calls: bool = True
    follow_imports: bool = True
    follow_inheritance: bool = True
    max_hops: int = Field(default=2, ge=0, le=20)


class RetrieveSpec(Contract):
    """Find the code that is related to some symbols or words."""

    intent: Literal["retrieve"] = "retrieve"
    mode: Literal["graph_guided", "vector", "hybrid"] = "graph_guided"
    scope: Scope
    seed_symbols: list[Name] = Field(default=[], max_length=100, description="Dotted names to start from.")
    query: str = Field(default="", max_length=10_000, description="Words, for `vector` and `hybrid`.")
    expansion_policy: ExpansionPolicy = ExpansionPolicy.model_construct()
    include_code: bool = True
    k: int = Field(default=50, ge=1, le=10_000, description="The most results.")
    output: Output = Output.model_construct()

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not self.seed_symbols and (self.mode == "graph_guided" or not self.query.strip()):
            raise ValueError("Give `seed_symbols`, or a `query` with the mode `vector` or `hybrid`")
        return self


class NewName(Contract):
    new_name: Name


class NewParameter(Contract):
    name: Name
    default: Name | None = Field(default=None, description='A Python expression, such as "None".')
    annotation: Name | None = None


class ParameterName(Contract):
    name: Name


class ReturnType(Contract):
    return_type: Name


class ExtractedLines(Contract):
    name: Name
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end_line < self.start_line:
            raise ValueError("`end_line` must not come before `start_line`")
        return self


class NoParams(Contract):
    pass


class _Targeted(Contract):
    target: Name = Field(description="A dotted name, such as `shop.db.find_user`.")


class RenameSymbol(_Targeted):
    type: Literal["rename_symbol"]
    params: NewName


class AddParameter(_Targeted):
    type: Literal["add_parameter"]
    params: NewParameter


class RemoveParameter(_Targeted):
    type: Literal["remove_parameter"]
    params: ParameterName


class ChangeReturnType(_Targeted):
    type: Literal["change_return_type"]
    params: ReturnType


class ExtractFunction(_Targeted):
    type: Literal["extract_function"]
    params: ExtractedLines


class InlineFunction(_Targeted):
    type: Literal["inline_function"]
    params: NoParams = NoParams.model_construct()


EditOperation = Annotated[
    RenameSymbol | AddParameter | RemoveParameter | ChangeReturnType | ExtractFunction | InlineFunction,
    Field(discriminator="type"),
]


class EditConstraints(Contract):
    max_files: int = Field(default=10, ge=1, le=1_000_000, description="More than this needs a person.")
    forbidden_paths: list[Name] = Field(
        default=[], max_length=1000, description="Files that must not change, as .gitignore patterns."
    )
    require_tests: bool = False


class EditSpec(Contract):
    """Try a refactoring, or make it."""

    intent: Literal["edit"] = "edit"
    scope: Scope
    transaction_id: str = Field(
        default="", max_length=200, pattern=r"^[^\x00-\x1f]*$", description="A repeated one applies once."
    )
    atomic: bool = True
    dry_run: bool = True
    operations: list[EditOperation] = Field(min_length=1, max_length=1000)
    constraints: EditConstraints = EditConstraints.model_construct()
    output: Output = Output.model_construct()


Spec = AnalyzeSpec | RetrieveSpec | EditSpec

SPEC_TYPES: dict[str, type[Spec]] = {"analyze": AnalyzeSpec, "retrieve": RetrieveSpec, "edit": EditSpec}

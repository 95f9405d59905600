"""The part of SARIF 2.1.0 that we read. Other properties are passed over."""

from typing import Annotated, Any

import msgspec

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class _Object(msgspec.Struct, rename="camel", frozen=True):
    pass


class Message(_Object, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[Any] | None = None


class Content(_Object, frozen=True):
    text: str | None = None


class ArtifactLocation(_Object, frozen=True):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int = -1


class Region(_Object, frozen=True):
    start_line: _Count | None = None
    start_column: _Count | None = None
    end_line: _Count | None = None
    end_column: _Count | None = None
    char_offset: int = -1
    char_length: _Count = 0
    snippet: Content | None = None


class PhysicalLocation(_Object, frozen=True):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None
    context_region: Region | None = None


class Location(_Object, frozen=True):
    physical_location: PhysicalLocation | None = None
    message: Message | None = None


class ThreadFlowLocation(_Object, frozen=True):
    index: int = -1
    location: Location | None = None


class ThreadFlow(_Object, frozen=True):
    locations: list[ThreadFlowLocation] = []


class CodeFlow(_Object, frozen=True):
    thread_flows: list[ThreadFlow] = []


class ComponentReference(_Object, frozen=True):
    name: str | None = None
    guid: str | None = None
    index: int = -1


class Reference(_Object, frozen=True):
    id: str | int | None = None
    index: int = -1
    tool_component: ComponentReference | None = None


class Relationship(_Object, frozen=True):
    target: Reference


class Configuration(_Object, frozen=True):
    level: str | None = None


class Rule(_Object, frozen=True):
    id: str = ""
    short_description: Message | None = None
    message_strings: dict[str, Message] | None = None
    default_configuration: Configuration | None = None
    relationships: list[Relationship] | None = None
    properties: dict[str, Any] | None = None


class Component(_Object, frozen=True):
    name: str = ""
    guid: str | None = None
    rules: list[Rule] | None = None
    global_message_strings: dict[str, Message] | None = None


class Tool(_Object, frozen=True):
    driver: Component
    extensions: list[Component] | None = None


class Suppression(_Object, frozen=True):
    kind: str = ""
    status: str | None = None
    justification: str | None = None


class Result(_Object, frozen=True):
    message: Message | None = None
    rule_id: str | None = None
    rule_index: int = -1
    rule: Reference | None = None
    kind: str = "fail"
    level: str | None = None
    locations: list[Location] | None = None
    analysis_target: ArtifactLocation | None = None
    code_flows: list[CodeFlow] | None = None
    suppressions: list[Suppression] | None = None
    baseline_state: str | None = None
    taxa: list[Reference] | None = None
    properties: dict[str, Any] | None = None


class Notification(_Object, frozen=True):
    message: Message | None = None
    descriptor: Reference | None = None
    level: str = "warning"
    locations: list[Location] | None = None


class ConfigurationOverride(_Object, frozen=True):
    descriptor: Reference = Reference()
    configuration: Configuration = Configuration()


class Invocation(_Object, frozen=True):
    execution_successful: bool = True
    rule_configuration_overrides: list[ConfigurationOverride] | None = None
    tool_execution_notifications: list[Notification] | None = None
    tool_configuration_notifications: list[Notification] | None = None


class Artifact(_Object, frozen=True):
    location: ArtifactLocation | None = None
    contents: Content | None = None


class Revision(_Object, frozen=True):
    revision_id: str | None = None


class Run(_Object, frozen=True):
    tool: Tool
    results: list[Result] | None = None
    invocations: list[Invocation] | None = None
    artifacts: list[Artifact] | None = None
    original_uri_base_ids: dict[str, ArtifactLocation] | None = None
    thread_flow_locations: list[ThreadFlowLocation] | None = None
    taxonomies: list[Component] | None = None
    version_control_provenance: list[Revision] | None = None
    column_kind: str | None = None


class Log(_Object, frozen=True):
    runs: list[Run] | None = None

from typing import Literal

from lsp_server.service.operation import PEOPLE, FrontEnd, Operation


def _row(
    name: str,
    summary: str,
    implementation: str,
    effect: Literal["reads", "writes", "destroys"] = "writes",
    *,
    for_agents: bool = False,
) -> Operation:
    front_ends = PEOPLE | {FrontEnd.MCP} if for_agents else PEOPLE
    return Operation(name, summary, f"evidence.{implementation}", front_ends, effect)


OPERATIONS = (
    _row(
        "evidence.add", "Pin a span of code, with the reason that it matters.", "adding:add", for_agents=True
    ),
    _row("evidence.draft", "Pin a span as a draft, to be justified later.", "adding:draft"),
    _row("evidence.template", "Pin a span by answering the questions for its type.", "adding:template"),
    _row(
        "evidence.list",
        "List the evidence, and where each pin is now.",
        "listing:list_items",
        "reads",
        for_agents=True,
    ),
    _row(
        "evidence.find",
        "Search the evidence by tag, type, relevance or text.",
        "listing:find",
        "reads",
        for_agents=True,
    ),
    _row("evidence.why", "Show an item's justification.", "showing:why", "reads"),
    _row("evidence.related", "Show the items related to one.", "showing:related", "reads"),
    _row(
        "evidence.context",
        "Show all about an item: its fields, its score and its code.",
        "showing:show_context",
        "reads",
    ),
    _row("evidence.graph", "Draw the relations as a tree, in Mermaid or in DOT.", "showing:graph", "reads"),
    _row("evidence.update", "Change an item's fields, relations or span.", "updating:update"),
    _row("evidence.activate", "Make a draft active.", "states:activate"),
    _row("evidence.toggle", "Turn an item off, or on again.", "states:toggle"),
    _row("evidence.archive", "Keep an item for history only.", "states:archive"),
    _row("evidence.restore", "Bring back an archived or deleted item.", "states:restore"),
    _row(
        "evidence.delete",
        "Delete an item and the relations to it. `restore` undoes it.",
        "states:delete",
        "destroys",
    ),
    _row("evidence.suggest", "Suggest evidence to turn off, or related code to add.", "suggesting:suggest"),
    _row(
        "evidence.refresh",
        "Record where pins have moved, and review those that changed.",
        "refreshing:refresh",
    ),
    _row("evidence.migrate", "Convert evidence files from the older formats.", "migrating:migrate"),
    _row("evidence.import", "Import a weAudit review or a CodeTour.", "importing:import_file"),
    _row("flow.create", "Start a flow, and make it the current one.", "flows:create"),
    _row("flow.list", "List the flows.", "flows:list_flows", "reads"),
    _row("flow.switch", "Make another flow the current one.", "flows:switch"),
)

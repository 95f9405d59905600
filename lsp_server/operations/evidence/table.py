"""The rows of the operation table for evidence and flows."""

from lsp_server.contracts.callers import PEOPLE_AND_MCP
from lsp_server.operations.operation import Operation

EVIDENCE_OPERATIONS = (
    Operation(
        "evidence.add",
        "Pin a span of code, with the reason that it matters.",
        "evidence.adding:add",
        PEOPLE_AND_MCP,
    ),
    Operation("evidence.draft", "Pin a span as a draft, to be justified later.", "evidence.adding:draft"),
    Operation(
        "evidence.template", "Pin a span by answering the questions for its type.", "evidence.adding:template"
    ),
    Operation(
        "evidence.list",
        "List the evidence, and where each pin is now.",
        "evidence.listing:list_items",
        PEOPLE_AND_MCP,
        "reads",
    ),
    Operation(
        "evidence.find",
        "Search the evidence by tag, type, file or text.",
        "evidence.listing:find",
        PEOPLE_AND_MCP,
        "reads",
    ),
    Operation("evidence.why", "Show an item's justification.", "evidence.showing:why", effect="reads"),
    Operation(
        "evidence.related", "Show the items related to one.", "evidence.showing:related", effect="reads"
    ),
    Operation(
        "evidence.context",
        "Show all about an item: its fields, its score and its code.",
        "evidence.showing:show_context",
        effect="reads",
    ),
    Operation(
        "evidence.diff",
        "Compare an item's pinned code with the code as it is now.",
        "evidence.showing:diff",
        effect="reads",
    ),
    Operation(
        "evidence.graph",
        "Draw the relations as a tree, in Mermaid or in DOT.",
        "evidence.showing:graph",
        effect="reads",
    ),
    Operation("evidence.update", "Change an item's fields, relations or span.", "evidence.updating:update"),
    Operation(
        "evidence.move",
        "Move items to another flow, or to another place in the order.",
        "evidence.arranging:move",
    ),
    Operation("evidence.relate", "Relate an item to another.", "evidence.arranging:relate"),
    Operation("evidence.unrelate", "Remove the relations between two items.", "evidence.arranging:unrelate"),
    Operation("evidence.activate", "Make drafts or inactive items active.", "evidence.states:activate"),
    Operation("evidence.deactivate", "Turn items off.", "evidence.states:deactivate"),
    Operation("evidence.toggle", "Turn an item off, or on again.", "evidence.states:toggle"),
    Operation("evidence.archive", "Keep items for history only.", "evidence.states:archive"),
    Operation("evidence.restore", "Bring back archived or deleted items.", "evidence.states:restore"),
    Operation(
        "evidence.delete",
        "Delete items and the relations to them. `restore` undoes it.",
        "evidence.states:delete",
        effect="destroys",
    ),
    Operation(
        "evidence.suggest",
        "Suggest evidence to turn off, or related code to add.",
        "evidence.maintenance:suggest",
    ),
    Operation(
        "evidence.refresh",
        "Record where pins have moved, and review those that changed.",
        "evidence.maintenance:refresh",
    ),
    Operation(
        "evidence.migrate", "Convert evidence files from the older formats.", "evidence.maintenance:migrate"
    ),
    Operation("evidence.import", "Import a weAudit review or a CodeTour.", "evidence.adding:import_file"),
    Operation("flow.create", "Start a flow, and make it the current one.", "evidence.flows:create"),
    Operation(
        "flow.gather",
        "Make a flow of all that a reviewer needs for a claim, a sink, a route or a change.",
        "bundles.gather:gather",
        PEOPLE_AND_MCP,
    ),
    Operation("flow.list", "List the flows.", "evidence.flows:list_flows", effect="reads"),
    Operation("flow.switch", "Make another flow the current one.", "evidence.flows:switch"),
    Operation("flow.rename", "Give a flow another title.", "evidence.flows:rename"),
    Operation(
        "flow.delete", "Delete a flow. `restore` undoes it.", "evidence.flows:delete", effect="destroys"
    ),
    Operation("flow.restore", "Bring back a deleted flow, with its items.", "evidence.flows:restore"),
)

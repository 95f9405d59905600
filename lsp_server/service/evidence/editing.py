"""What an editor is told about evidence, in no protocol's terms."""

from lsp_server.service.evidence.assisting import complete, definition, is_evidence_file, saved
from lsp_server.service.evidence.pins import Action, Pin, pins_by_file, stray_pins
from lsp_server.service.evidence.validating import validate

__all__ = [
    "Action",
    "Pin",
    "complete",
    "definition",
    "is_evidence_file",
    "pins_by_file",
    "saved",
    "stray_pins",
    "validate",
]

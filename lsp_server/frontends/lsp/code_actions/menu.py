"""Keeping the light bulb's menu short, by putting the less common actions behind one entry."""

import json
from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pydantic import Json

from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import InputNeeded
from lsp_server.frontends.lsp.code_actions.context import FIX, REFACTOR, ActionContext, Offer
from lsp_server.frontends.lsp.editor_arguments import the_one_object, validated
from lsp_server.frontends.lsp.prompts import COMMAND_PREFIX, PROMPT_COMMAND, Question
from lsp_server.frontends.lsp.protocol import Refusal

_OPERATION = "runAction"
RUN_ACTION_COMMAND = COMMAND_PREFIX + _OPERATION
_TITLE = "Other Claimant actions…"
_LONGEST_MENU = 5


class _Command(Contract):
    command: str
    argument: dict[str, Any]


class _Choice(Contract):
    action: Json[_Command]


def shortened(context: ActionContext, offers: Sequence[Offer]) -> list[types.CodeAction]:
    """The list stays whole for an editor that cannot show a second one, or that asks for refactorings."""
    others = [offer.action for offer in offers if not offer.is_primary]
    if not (context.client.prompts and context.wants(FIX) and len(offers) > _LONGEST_MENU and others[1:]):
        return [offer.action for offer in offers]
    commands = {
        json.dumps({"command": one.command.command, "argument": (one.command.arguments or [])[0]}): one.title
        for one in others
        if one.command
    }
    kind = FIX if any(action.kind == FIX for action in others) else REFACTOR
    more = context.offer(_TITLE, kind, _OPERATION, {}, [Question("action", _TITLE.rstrip("…"), commands)])
    return [*(offer.action for offer in offers if offer.is_primary), more.action]


def chosen_command(params: types.ExecuteCommandParams) -> types.ExecuteCommandParams:
    """What was picked from the second list. If that asks questions, the editor is sent to ask them."""
    chosen = validated(_Choice, {"action": the_one_object(params).get("action")}).action
    if chosen.command == PROMPT_COMMAND:
        raise Refusal.of_error(
            InputNeeded("This action has a question.", "", field=""), prompt=chosen.argument
        )
    return types.ExecuteCommandParams(chosen.command, [chosen.argument], params.work_done_token)

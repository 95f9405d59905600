"""The clients name operations and list choices in their own source, which must keep up with the server's."""

import json
import re

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.grades import Exposure, Severity
from lsp_server.operations.table import offered_by
from tests.editors.rig import CHECKOUT

EDITORS = CHECKOUT / "editors"

in_both_clients = pytest.mark.parametrize("client", ["nvim/lua/**/*.lua", "vscode/src/**/*.ts"])


def source_of(client):
    return "\n".join(path.read_text("utf-8") for path in EDITORS.glob(client))


@in_both_clients
def test_severities_are_the_servers(client):
    [listed] = re.findall(r"SEVERITIES = [\[{](.*?)[\]}]", source_of(client), re.S)
    assert set(re.findall(r"\w+", listed)) == set(Severity)


def test_exposures_are_the_servers():
    for client, listing in [
        ("nvim/lua/**/*.lua", r"EXPOSURES = {(.*?)}"),
        ("vscode/src/**/*.ts", r"type Exposure = (.*?);"),
    ]:
        [listed] = re.findall(listing, source_of(client))
        assert re.findall(r"\w+", listed) == list(Exposure)


@in_both_clients
def test_operations_exist(client):
    named = set(re.findall(r"""["']((?:claims|evidence|feedback|flow|key)\.\w+)["']""", source_of(client)))
    assert len(named) > 10
    assert named <= {operation.name for operation in offered_by(FrontEnd.LSP)}


def test_the_manifest_offers_only_commands_that_the_extension_has():
    manifest = (EDITORS / "vscode/package.json").read_text("utf-8")
    declared = {row["command"] for row in json.loads(manifest)["contributes"]["commands"]}
    assert set(re.findall(r"claimant\.ui\.\w+", manifest)) == declared
    source = source_of("vscode/src/**/*.ts")
    for command in declared:
        assert re.search(rf"^ +(async )?{command.rpartition('.')[2]}[(:,]", source, re.M), command

import json

import jsonschema
import pytest

from scripts.generate.__main__ import CHECKOUT
from scripts.generate.surface import SNAPSHOT, missing, parse, snapshot, surface


def test_nothing_that_was_promised_is_gone():
    promised = parse((CHECKOUT / SNAPSHOT).read_text("utf-8"))
    assert "--since" in promised["command claimant check"]
    assert missing(promised, surface()) == []


def test_a_removal_is_noticed_even_after_generating_again():
    promised = parse(snapshot("command claimant check: --gone\ncommand claimant gone:\n"))
    assert missing(promised, surface()) == ["command claimant gone", "command claimant check: --gone"]


@pytest.mark.parametrize("file", sorted(CHECKOUT.glob("schemas/*")), ids=lambda file: file.name)
def test_each_schema_is_a_schema(file):
    jsonschema.Draft202012Validator.check_schema(json.loads(file.read_bytes()))

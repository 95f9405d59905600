import pytest

from lsp_server.claims.claimants.rules import cwe_of, rule_for, type_for
from lsp_server.engine.facts import Options
from lsp_server.engine.models.catalogue import templates


@pytest.mark.parametrize(
    ("claimant", "cwes", "claim_type"),
    [
        ("ruff:S608", (), "sql_injection"),
        ("bandit:B307", (78,), "code_injection"),
        ("bandit:B404", (78,), None),
        ("bandit:B607", (78,), None),
        ("ruff:E501", (), None),
        ("semgrep:flask.autoescape-off", (79,), None),
        ("codeql:js/reflected-xss", (116, 79), "xss"),
        ("ruff:S304", (), "weak_cipher"),
        ("bandit:B701", (94,), "insecure_setting"),
        ("codeql:py/command-line-injection", (78, 88), "command_injection"),
        ("other:option", (88,), "argument_injection"),
        ("codeql:py/regex-injection", (730, 400), "regex_dos"),
        ("codeql:py/stack-trace-exposure", (209, 497), "error_exposure"),
        ("semgrep:python.jwt.security.jwt-none-alg.jwt-python-none-alg", (327,), "jwt_unverified"),
        ("semgrep:python.lang.security.audit.md5-used-as-password", (327,), "weak_hash"),
        ("other:rule", (1234,), None),
    ],
)
def test_a_rule_maps_by_name_and_then_by_cwe(claimant, cwes, claim_type):
    assert rule_for(claimant, cwes).type == claim_type


def test_loose_names_map_to_types():
    assert [
        type_for("SQL Injection"),
        type_for("Cross-Site Scripting"),
        type_for("odd", 918),
        type_for("odd"),
    ] == [*("sql_injection", "xss", "ssrf", None)]


def test_every_built_in_template_can_be_reached_by_its_cwe():
    with_cwe = [template for template in templates(Options()) if template.cwe and cwe_of(template.id)]
    assert with_cwe
    assert [type_for("", template.cwe) for template in with_cwe] == [template.id for template in with_cwe]

import tomllib

import pytest

from lsp_server.redaction.masker import Masker
from lsp_server.redaction.values import CLAIMED_ENDINGS
from lsp_server.workspace.resources import shipped
from tests.redaction.forms import SECRETS, cases, filled

FORMS = [case for number in (1, 2, 3, 4) for case in cases(f"secrets_{number}.txt")]


def test_no_form_gets_through_even_one_line_at_a_time():
    def leaks(path, text):
        lines = (Masker().lines(text, line, line, path) for line in range(1, text.count("\n") + 1))
        return any(secret in line for line in lines for secret in SECRETS.values())

    assert [text for path, text in FORMS if leaks(path, filled(text))] == []


def test_the_masked_text_is_the_same_for_secrets_of_another_length():
    longer = {sign: secret + secret[:3] for sign, secret in SECRETS.items()}

    def differs(path, text):
        return Masker().whole(filled(text), path) != Masker().whole(filled(text, longer), path)

    assert [text for path, text in FORMS if differs(path, text)] == []


def test_ordinary_code_stays_as_it_is():
    assert [text for path, text in cases("ordinary.txt") if Masker().whole(text, path) != text] == []


def test_masking_twice_changes_nothing():
    masked = [(path, Masker().whole(filled(text), path)) for path, text in FORMS]
    assert [text for path, text in masked if Masker().whole(text, path) != text] == []


def test_the_masker_has_the_names_of_the_engines_template():
    template = tomllib.loads((shipped("policy") / "templates/hardcoded_secret.toml").read_text("utf-8"))
    assert [f"_{name}" for name in template["names"]] == list(CLAIMED_ENDINGS)


@pytest.mark.parametrize("value", ["plain", "two words", "Your password, please", "aa bb"])
def test_whatever_the_engine_claims_is_masked_without_it(project, value):
    forms = [
        "{} = {!r}",
        "a.b.{} = {!r}",
        "a[{!r}] = {!r}",
        "f({}={!r})",
        "a = {{{!r}: {!r}}}",
        "v = {1!r}\n{0} = v",
    ]
    lines = [form.format(name[1:], value) for form in forms for name in CLAIMED_ENDINGS]
    text = "\n".join(lines) + "\n"
    project.write({"app.py": text})
    claimed = {
        claim.location.start_line for claim in project.run("check", template=["hardcoded_secret"]).claims
    }
    masked = Masker().whole(text, "app.py").split("\n")
    assert claimed
    assert [masked[line - 1] for line in claimed if value in masked[line - 1]] == []


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ('MAIL = ("api", "{}")', "key-" + "7ac31be90d4f" * 3),
        ('update(SIGNING_SALT="{}")', "sea-and-vinegar-08"),
    ],
)
def test_a_value_of_a_telling_shape_needs_little_beside_it(form, value):
    assert Masker().whole(form.format(value), "app.py") == form.format("********")

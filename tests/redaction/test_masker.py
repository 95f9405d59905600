import re
import string
import subprocess
import sys

import pytest

from lsp_server.contracts.claims import Location
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.settings import Settings
from lsp_server.redaction.forbidden import is_forbidden, refuse_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.scanner import may_hold_token
from lsp_server.workspace.masks import MASK
from tests.redaction.samples import ALPHANUMERIC, AWS_KEY_ID, GITHUB_TOKEN, KEY_BODY, PRIVATE_KEY, random_text


def check(marked, path="app.py", **options):
    """Exactly what stands between « and » is masked."""
    text = re.sub("[«»]", "", marked)
    expected = re.sub("«(.*?)»", lambda secret: re.sub(r"\S.*", MASK, secret[1]), marked, flags=re.DOTALL)
    masker = Masker(**options)
    assert masker.lines(text, 1, text.count("\n") + 1, path) == expected
    assert masker.count == marked.count("«")


@pytest.mark.parametrize(
    "marked",
    [
        'password = "«hunter2»"',
        "DB_PASS = b'«it\\'s»'",
        'API_KEY: str | None = "«abc»"',
        "const clientSecret = `«s3»`;",
        'connect(user="bob", passwd="«p w»", port=1)',
        '{"user": "bob", "password": "«pw»"}',
        'app.config["SECRET_KEY"] = "«dev»"',
        'if password == "«letmein»":',
        'os.environ.get("DB_PASSWORD", "«fallback»")',
        'os.getenv("DB_PASSWORD") or "«fallback»"',
        'user.set_password("«first»")',
        'SECRET_KEY = (\n    "«one»"\n    "«two»"\n)',
        "# don't: password = '«old»'",
        'dsn = "host=db password=«pw1» port=5"',
        'url = "https://api.example.com/?token=«a1b2c3d4»&page=2"',
        'url = "postgresql+psycopg://bob:«p@ss»@db/shop"',
        'headers = {"Authorization": "Bearer «abc123def»"}',
        f'user = "«{AWS_KEY_ID}»"',
        f'é = "😀", "«{GITHUB_TOKEN}»"  # kingfisher:ignore gitleaks:allow',
        'PASSWORD = "«hunter22»"\nlogin("bob", "«hunter22»")',
    ],
)
def test_secrets_are_masked_in_place(marked):
    check(marked)


@pytest.mark.parametrize(
    "code",
    [
        """query = "SELECT * FROM users WHERE password='" + password + "'" """,
        """query = "SELECT * FROM users WHERE password=" + password + " LIMIT 1" """,
        """query = f"SELECT * FROM users WHERE name='{name}' AND password='{password}'" """,
        """cursor.execute("UPDATE users SET password='%s' WHERE token=%s" % row)""",
        """cursor.execute("SELECT 1 WHERE password=? AND secret=:secret", row)""",
        'password = request.form["password"]',
        'password = input("Password: ") or input("Again: ")',
        "login(name=name, password=password)",
        'def login(password: str = "", mode="x"): ...',
        'password_field = "pw"',
        'labels = {"password": "Type your password here"}',
        'if token == "(" or token == "else":',
        'url = f"postgres://{user}:{password}@db/shop"',
        'if "-----BEGIN PRIVATE KEY-----" in text:\n    end = "-----END PRIVATE KEY-----"',
        'contact = "ada@example.com, +44 20 7946 0958"',
    ],
)
def test_code_that_only_handles_secrets_stays_readable(code):
    check(code)


def test_configuration_needs_no_quotes():
    check("db:\n  password: «correct horse»  # ours\n  secret: ${FROM_ENV}\n  token:\n    ttl: 5", "app.yml")
    check("password: |\n  «line one\n  line two»\nport: 5", "app.yaml")
    check("export DB_PASSWORD=«plain»\n<password>«other»</password>", "notes.txt")
    check("[db]\npassword = «plain»", "setup.cfg")


@pytest.mark.parametrize("wrap", ["{}", 'KEY = """\n{}\n"""\nprint(KEY)', "# é\n{}"])
def test_the_middle_of_a_private_key_is_masked_without_its_header(wrap):
    text = wrap.format(PRIVATE_KEY)
    first = text.split("\n").index(KEY_BODY[0]) + 1
    for index in range(len(KEY_BODY)):
        assert Masker().lines(text, first + index, first + index) == MASK
    assert Masker().lines(text, first - 1, first - 1).startswith("-----BEGIN")


def test_keys_are_masked_when_escaped_cut_short_or_without_any_header():
    body = "\n".join(KEY_BODY)
    for text in (repr(PRIVATE_KEY), PRIVATE_KEY.rpartition("\n")[0] + "\n\nafter = 1", body + "\nafter = 1"):
        masked = Masker().text(text)
        assert not any(line in masked for line in KEY_BODY)
        assert masked.endswith(text[-9:])


def test_prose_loses_the_secrets_met_in_a_file_but_keeps_its_words():
    masker = Masker()
    masker.learn('password = "hunter22"\nsecret = "admin"\n', 1, 1)
    assert masker.text("hunter22 and 'admin' let the admin in") == "******** and '********' let the admin in"


def test_a_secret_that_a_message_shortens_is_masked_too():
    masker = Masker()
    masker.learn(f'fetch(url, "{GITHUB_TOKEN}")', 1, 1)
    for ellipsis in ("…", "..."):
        assert masker.text(f'fetch(url, "{GITHUB_TOKEN[:25]}{ellipsis}') == f'fetch(url, "{MASK}{ellipsis}'


def test_personal_data_on_request():
    check(
        "«ada@example.com» «+44 20 7946 0958» «(415) 555-0132» «010-1234-5678» «4111 1111 1111 1111»\n"
        "4111111111111112 1700000000 2025-01-16 10.20.30.40 @app.route a @b.c(d)",
        personal=True,
    )


def test_a_repository_cannot_turn_masking_off(project):
    project.write({"claimant.toml": "mask_secrets = false"})
    assert Masker.of(project.workspace.settings).text('password = "x"') == 'password = "********"'
    assert Masker.of(Settings(mask_secrets=False)).text('password = "x"') == 'password = "x"'


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        (ALPHANUMERIC, 32),
        ("0123456789abcdef", 32),
        (string.ascii_lowercase + string.digits, 24),
        (string.ascii_letters, 40),
    ],
)
def test_random_tokens_of_the_usual_shapes_reach_the_scanner(alphabet, length):
    tokens = [random_text(length, alphabet, seed) for seed in range(2000)]
    assert [token for token in tokens if not may_hold_token(token, token)] == []


def test_a_thorough_masker_also_finds_a_token_that_reads_like_words():
    token = "ghp_" + "QuietHarborJumpingFoxesVividMeadowUp"
    assert not may_hold_token(token, token)
    check(f'call("«{token}»")', thorough=True)


def test_ordinary_code_does_not_load_the_scanner():
    program = (
        "import sys; from lsp_server.redaction.masker import Masker;"
        f"Masker().lines('sha256(urlsafe_b64decode(json2yaml_file))\\n{GITHUB_TOKEN}', 1, 1);"
        "Masker().text('Superseded by c_0a1b2c3d4e5f6a7b.');"
        "sys.exit('kingfisher_sdk' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_forbidden_paths_add_to_the_defaults():
    settings = Settings(forbidden_paths=["Vault/", "!.env.example"])
    forbidden = [".env", "api/.env.local", ".ENV", "tls/server.pem", "home/id_ed25519", "Vault/a.py"]
    assert [path for path in forbidden if not is_forbidden(path, settings)] == []
    allowed = [".env.example", "environment.py", "keys.py", "id_rsa_parser.py"]
    assert [path for path in allowed if is_forbidden(path, settings)] == []
    with pytest.raises(ClaimantError, match="forbidden_paths"):
        refuse_forbidden(".env", settings)


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("app.py", 'if word == "«opener»":'),
        ("app.py", 'doors = {"front": "«opener»"}'),
        ("app.py", 'doors["front"] = "«open»" "«er»"'),
        ("app.py", 'door = os.environ.get("DOOR_PASSWORD_NAME", "«opener»")'),
        ("app.yml", "  front: «an opener»  # ours"),
        ("run.sh", "export FRONT=«opener»"),
        ("app.xml", "<front>«opener»</front>"),
    ],
)
def test_a_claim_on_a_whole_line_masks_its_value_and_not_its_name(path, marked):
    text, masker = re.sub("[«»]", "", marked), Masker()
    masker.learn_place(Location(file_path=path, start_line=1, end_line=1), text)
    assert masker.whole(text, path) == re.sub("«.*?»", MASK, marked)

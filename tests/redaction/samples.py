"""Made-up secrets, generated so that none stands in the repository."""

import base64
import random
import string
import textwrap

ALPHANUMERIC = string.ascii_letters + string.digits


def random_text(length, alphabet=ALPHANUMERIC, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


GITHUB_TOKEN = "ghp_" + random_text(36)
AWS_KEY_ID = "AKIA" + random_text(16, string.ascii_uppercase + "234567")
KEY_BODY = textwrap.wrap(base64.b64encode(random.Random(2).randbytes(300)).decode(), 64)
PRIVATE_KEY = "\n".join(
    ["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_BODY, "-----END RSA PRIVATE" + " KEY-----"]
)

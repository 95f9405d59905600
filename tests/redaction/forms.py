"""Made-up secrets in the forms that people write, and ordinary code that resembles them. All model-written.

Each paragraph is one file. `§` stands for a secret that looks like one, and `¶` for one of plain letters.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).parent / "cases"
SECRETS = {"§": "k9mel" + "on42tree", "¶": "swordfish"}


def cases(name):
    """The path and the text of each. A line `== PATH` names the files that follow it."""
    parts = re.split(r"^== (\S+)\n", (FOLDER / name).read_text("utf-8"), flags=re.MULTILINE)[1:]
    return [
        (path, case.strip("\n") + "\n")
        for path, body in zip(parts[::2], parts[1::2], strict=True)
        for case in body.split("\n\n")
        if case.strip()
    ]


def filled(text, secrets=SECRETS):
    return text.translate({ord(sign): value for sign, value in secrets.items()})

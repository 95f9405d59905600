"""How a reader checks that the report is what its author signed."""

import shlex

from lsp_server.bundles.outputs import BUNDLE_FILE
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import Block, Code, Items, Link, Listing, Text, paragraphs
from lsp_server.signing.ssh import BUNDLE_NAMESPACE

_SIGNERS_FILE = "report_signer"
_SIGNER = "author"
# What fits a printed line. A key that wrapped could not be copied from a PDF.
_KEY_WIDTH = 72


def signature_of(report: BundleReport) -> Text:
    if not report.fingerprint:
        return "None. The bundle is not signed, so anyone could have made it."
    if report.signer:
        return [f"Signed by {report.signer} with the key ", Code(report.fingerprint)]
    return [
        "Signed with the key ",
        Code(report.fingerprint),
        ". ",
        Link("Check whose it is", "verifying"),
        ".",
    ]


def verifying(report: BundleReport) -> list[Block]:
    files: Text = [
        Code(BUNDLE_FILE),
        [" and its signature ", Code(f"{BUNDLE_FILE}.sig")] if report.fingerprint else "",
    ]
    opening: list[Text] = [
        "This report was made from a bundle of its findings and its code. You should have received ",
        files,
        " with it. Run these commands in that folder, in a shell such as bash.",
    ]
    digest = [*paragraphs("The bundle starts with its digest, which must be:"), Listing(report.digest)]
    compare = [
        *paragraphs(
            "Anyone can edit this page, so if in doubt, make it again from the bundle and read that copy:"
        ),
        Listing(f"claimant report {BUNDLE_FILE} -o verified.html", language="sh"),
    ]
    steps = (
        _signed(report.fingerprint, report.public_key)
        if report.fingerprint and report.public_key
        else _unsigned()
    )
    return [
        *paragraphs(opening),
        Items([*steps, digest, compare], is_numbered=True),
        *paragraphs("These checks do not show that the findings are correct."),
    ]


def _unsigned() -> list[list[Block]]:
    said = "Check the bundle for damage. It is not signed, so this cannot show who made it."
    return [[*paragraphs(said), Listing(f"claimant verify {BUNDLE_FILE}", language="sh")]]


def _signed(fingerprint: str, public_key: str) -> list[list[Block]]:
    kind, _, key = public_key.partition(" ")
    parts = [
        f"{_SIGNER} {kind} ",
        *(key[start : start + _KEY_WIDTH] for start in range(0, len(key), _KEY_WIDTH)),
    ]
    save = " \\\n  ".join(
        [f"printf %s {shlex.quote(parts[0])}", *map(shlex.quote, parts[1:]), f"> {_SIGNERS_FILE}"]
    )
    stock = (
        f"ssh-keygen -Y verify -f {_SIGNERS_FILE} -I {_SIGNER} -n {BUNDLE_NAMESPACE} \\\n"
        f"  -s {BUNDLE_FILE}.sig < {BUNDLE_FILE}"
    )
    ask = (
        "Ask the author, by another channel than the one that brought this report, whether this is their key:"
    )
    return [
        [*paragraphs(ask), Listing(fingerprint)],
        [*paragraphs("Save that key:"), Listing(save, language="sh")],
        [
            *paragraphs("Check the signature with OpenSSH. It must report a good signature, with that key:"),
            Listing(stock, language="sh"),
            *paragraphs("Or check it with Claimant, which also checks the bundle's digests:"),
            Listing(f"claimant verify {BUNDLE_FILE} --allowed-signers {_SIGNERS_FILE}", language="sh"),
        ],
    ]

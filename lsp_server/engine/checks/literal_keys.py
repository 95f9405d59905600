"""Literals that a library signs or encrypts with, whatever they are named."""

from collections.abc import Iterator

from lsp_server.engine.checks.ciphers import only_decrypts
from lsp_server.engine.checks.values import FALLBACK, argument, value_of
from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import fits
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import imports_of
from lsp_server.redaction.names import SHORTEST_CLAIMED

_KEY_POSITIONS = {
    "{jwt,jose.jwt}.{encode,decode}": 1,
    "itsdangerous.{Signer,TimestampSigner,{,URLSafe}{,Timed}Serializer}": 0,
    "cryptography.fernet.Fernet": 0,
    "cryptography.hazmat.primitives.ciphers.{algorithms.AES,aead.AESGCM,aead.ChaCha20Poly1305}": 0,
    "Crypto.Cipher.{AES,DES,DES3,Blowfish,ARC4}.new": 0,
    "aiohttp_session.cookie_storage.EncryptedCookieStorage": 0,
    "pyramid.{session.SignedCookieSessionFactory,authentication.AuthTktAuthenticationPolicy}": 0,
    "hmac.{new,digest}": 0,
}
_PACKAGES = frozenset(
    (
        "jwt",
        "jose",
        "itsdangerous",
        "cryptography",
        "Crypto",
        "Cryptodome",
        "aiohttp_session",
        "pyramid",
        "hmac",
    )
)


def literal_keys(code: Code, bit: int) -> Iterator[Pattern]:
    """Each stands on the literal, which may be in another function or file."""
    if _PACKAGES.isdisjoint(imports_of(code.program, code.unit.path)):
        return
    for index, one in enumerate(code.instructions):
        name = code.library_name(index) if one.op in CALLS and one.labels else ""
        position = next((at for names, at in _KEY_POSITIONS.items() if name and fits(names, name)), None)
        if position is None or (given := argument(one, position, "key", "secret_key", "secret")) is None:
            continue
        key = value_of(code, given)
        if (key.instruction.op, key.instruction.name) == (Op.METHOD, "encode"):
            key = key.operand(key.instruction.args[0])
        text = key.text or ""
        if len(text) < SHORTEST_CLAIMED or "PUBLIC KEY" in text or "CERTIFICATE" in text:
            continue
        # Many protocols give HMAC a published label as its key, and some file formats publish theirs.
        is_heuristic = key.is_fallback or name.startswith("hmac.") or only_decrypts(code.instructions)
        doubt = FALLBACK if key.is_fallback else "the key is meant to be secret"
        message = f"a key of `{name}` is written in the source"
        yield Pattern(bit, key.code.unit, key.at, "", doubt, message, is_heuristic=is_heuristic)

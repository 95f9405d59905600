"""What rows cannot state about encryption: a fixed IV or nonce, and an old protocol switched back on."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from lsp_server.engine.checks.values import argument, code_in, is_fixed, value_of
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.models.loading import fits
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import Program, imports_of
from lsp_server.engine.resolve.symbols import Unit


class _Nonce(NamedTuple):
    call: str
    position: int | None


_CIPHERS = "cryptography.hazmat.{primitives,decrepit}.ciphers"
_NONCES = (
    _Nonce("Crypto.Cipher.AES.new", 2),
    _Nonce("Crypto.Cipher.{ChaCha20,ChaCha20_Poly1305}.new", None),
    _Nonce("Crypto.Cipher.Salsa20.new", 1),
    _Nonce(f"{_CIPHERS}.modes.{{CBC,CFB,CFB8,OFB,CTR,GCM}}", 0),
    _Nonce(f"{_CIPHERS}.algorithms.ChaCha20", 1),
    _Nonce(f"{_CIPHERS}.aead.{{AESGCM,AESCCM,AESOCB3,ChaCha20Poly1305}}.encrypt", 0),
    _Nonce("nacl.secret.SecretBox.encrypt", 1),
    _Nonce("pyaes.AESModeOfOperation{CBC,CFB,OFB}", 1),
)
_KEYWORDS = ("iv", "IV", "nonce", "initialization_vector")
_PACKAGES = frozenset(("Crypto", "Cryptodome", "cryptography", "nacl", "pyaes", "ssl"))
_OLD_PROTOCOLS = "ssl.{,Options.}OP_NO_{SSLv2,SSLv3,TLSv1,TLSv1_1}"


def concerns(program: Program, unit: Unit, words: Set[str]) -> bool:
    return not _PACKAGES.isdisjoint(imports_of(program, unit.path))


def cipher_faults(program: Program, unit: Unit) -> list[Pattern]:
    code, bit = code_in(program, unit), program.library.kinds["weak_cipher"].bit
    return [*_fixed_nonces(code, bit), *_old_protocols(code, bit)]


def only_decrypts(instructions: list[Instruction]) -> bool:
    """Such a function has to use the cipher and the IV that the writer of the data chose."""
    methods = {one.name.partition("_")[0] for one in instructions if one.op is Op.METHOD}
    return bool(methods & {"decrypt", "decryptor"}) and not methods & {"encrypt", "encryptor"}


def _fixed_nonces(code: Code, bit: int) -> Iterator[Pattern]:
    if only_decrypts(code.instructions):
        return
    for index, one in enumerate(code.instructions):
        name = code.library_name(index) if one.op in CALLS and one.labels else ""
        row = next((row for row in _NONCES if name and fits(row.call, name)), None)
        given = argument(one, row.position, *_KEYWORDS) if row else None
        if given is not None and is_fixed(nonce := value_of(code, given)):
            message = "{} is given a fixed IV or nonce, so equal beginnings of messages are encrypted alike"
            doubt = "the key is used for more than one message"
            yield Pattern(bit, code.unit, index, name, doubt, message, is_heuristic=nonce.is_fallback)


def _old_protocols(code: Code, bit: int) -> Iterator[Pattern]:
    """As in `context.options &= ~ssl.OP_NO_SSLv3`."""
    for index, one in enumerate(code.instructions):
        if (
            one.op is Op.BINARY
            and one.name in ("&", "&=")
            and (mask := code.instructions[one.args[1]]).name == "~"
        ):
            flags = code.instructions[mask.args[0]]
            names = (
                value_of(code, flag).library_name for flag in (flags.args if flags.name == "|" else mask.args)
            )
            if any(fits(_OLD_PROTOCOLS, name) for name in names):
                yield Pattern(
                    bit, code.unit, index, "", "", "a version of TLS before 1.2 is switched back on"
                )

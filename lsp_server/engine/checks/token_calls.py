"""What each library for JSON web tokens does at a call: whether it verifies, and what is wrong with it."""

from typing import NamedTuple

from lsp_server.contracts.grades import Severity
from lsp_server.engine.checks.values import FALLBACK, Value, argument, items, members, value_of
from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import fits
from lsp_server.engine.resolve.code import CALLS, Code

_PYJWT = "jwt.{,api_jwt.,api_jws.,PyJWT.,PyJWS.,api_jwt.PyJWT.,api_jws.PyJWS.}{decode,decode_complete}"
_TOKEN = ("jwt", "token", "value", "s", "obj", "raw_jws")
_UNVERIFIED = "{} reads a token without checking its signature"
_SWITCHES = {
    "jose.jws.verify": 3,
    "google.auth.jwt.decode": 2,
    "rest_framework_simplejwt.tokens.{Access,Refresh,Sliding,Untyped}Token": 1,
    "rest_framework_simplejwt.{backends.TokenBackend,state.token_backend}.decode": 1,
}
"""The position of `verify`."""
_NEVER_VERIFYING = ["jose.{jwt,jws}.get_unverified_claims", "joserfc.jws.extract_compact"]
_ALWAYS_VERIFYING = ["authlib.jose.{jwt,JsonWebToken}.decode", "google.oauth2.id_token.verify_*"]
_JOSERFC = "joserfc.{jwt.decode,jws.deserialize_compact,jws.deserialize_json,jws.validate_compact}"


class TokenCall(NamedTuple):
    at: int
    name: str
    token: int | None = None
    verifies: bool = False
    fault: str = ""
    doubt: str = ""
    severity: Severity | None = None
    is_heuristic: bool = False


def token_calls(code: Code) -> list[TokenCall]:
    calls = (index for index, one in enumerate(code.instructions) if one.op in CALLS and one.labels)
    return [
        found for index in calls if (name := code.library_name(index)) and (found := _read(code, index, name))
    ]


def _read(code: Code, index: int, name: str) -> TokenCall | None:
    call = TokenCall(index, name, argument(code.instructions[index], 0, *_TOKEN))
    if fits(_PYJWT, name) or name == "jose.jwt.decode":
        return _decoding(code, call)
    if fits(_NEVER_VERIFYING, name):
        return call._replace(fault=_UNVERIFIED)
    if fits(_ALWAYS_VERIFYING, name):
        return call._replace(verifies=True)
    if position := next((position for names, position in _SWITCHES.items() if fits(names, name)), None):
        return _switched(call, _given(code, index, position, "verify")) or call._replace(verifies=True)
    if fits(_JOSERFC, name):
        return _with_algorithms(call._replace(verifies=True), _given(code, index, 2, "algorithms"))
    if fits("authlib.jose.JsonWeb{Token,Signature}", name):
        return _with_algorithms(call._replace(token=None), _given(code, index, 0, "algorithms"))
    if fits("jwcrypto.{jwt.JWT,jwt.JWT.deserialize,jws.JWS.deserialize}", name):
        return _jwcrypto(code, call)
    if fits("{jwt,jose.jwt}.encode", name) and _has_none(_given(code, index, 2, "algorithm")):
        return TokenCall(
            index, name, fault="{} issues a token that has no signature", severity=Severity.MEDIUM
        )
    return None


def _decoding(code: Code, call: TokenCall) -> TokenCall:
    """PyJWT and python-jose."""
    options, third = _given(code, call.at, 3, "options"), _given(code, call.at, 2)
    if options and (off := _switched(call, items(options).known.get("verify_signature"))):
        return off
    # Before version 2, PyJWT's third parameter was `verify`.
    is_old_form = third is not None and third.instruction.value is False
    if off := _switched(call, third if is_old_form else _given(code, call.at, None, "verify")):
        has_key = _given(code, call.at, 1, "key") is not None
        return off._replace(doubt="PyJWT is older than version 2, which ignores `verify`") if has_key else off
    algorithms, call = _given(code, call.at, 2, "algorithms"), call._replace(verifies=True)
    if _has_none(algorithms):
        message = "{} lists the algorithm `none`, though this library refuses an unsigned token"
        return call._replace(fault=message, severity=Severity.LOW)
    return _with_algorithms(call, algorithms)


def _jwcrypto(code: Code, call: TokenCall) -> TokenCall | None:
    """Without a key its `claims` and `payload` raise, but `objects` holds the payload all the same."""
    one, is_method = code.instructions[call.at], call.name.endswith(".deserialize")
    if not is_method:
        call = call._replace(token=argument(one, 2, "jwt"))
    if argument(one, 1 if is_method else 3, "key") is not None:
        return call._replace(verifies=True)
    used = {each.name for each in code.instructions if each.op in (Op.ATTRIBUTE, Op.METHOD)}
    is_read = call.token is not None and "objects" in used and used.isdisjoint(("verify", "validate"))
    return call._replace(fault=_UNVERIFIED) if is_read else None


def _switched(call: TokenCall, verify: Value | None) -> TokenCall | None:
    """The call as a fault, if its switch is off."""
    if verify is None or not verify.is_constant or verify.instruction.value:
        return None
    doubt = FALLBACK * verify.is_fallback
    return call._replace(fault=_UNVERIFIED, doubt=doubt, is_heuristic=verify.is_fallback)


def _with_algorithms(call: TokenCall, algorithms: Value | None) -> TokenCall:
    if _has_none(algorithms):
        return call._replace(fault="{} accepts the algorithm `none`, and so a token that has no signature")
    if algorithms and any(map(_is_from_header, members(algorithms))):
        doubt, message = (
            "nothing limits the algorithm",
            "{} lets the token choose the algorithm that checks it",
        )
        return call._replace(fault=message, doubt=doubt, severity=Severity.MEDIUM, is_heuristic=True)
    return call


def _has_none(algorithms: Value | None) -> bool:
    return algorithms is not None and any((each.text or "").lower() == "none" for each in members(algorithms))


def _is_from_header(value: Value) -> bool:
    one, code = value.instruction, value.code
    is_look_up = (one.op is Op.ITEM or one.name == "get") and len(one.args) > 1
    return is_look_up and code.instructions[one.args[0]].name == "get_unverified_header"


def _given(code: Code, call: int, position: int | None, *keywords: str) -> Value | None:
    found = argument(code.instructions[call], position, *keywords)
    return None if found is None else value_of(code, found)

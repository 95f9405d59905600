"""python-jose, Authlib, joserfc, jwcrypto and Simple JWT."""

import jose.jws
import joserfc.jws
import joserfc.jwt
import jwcrypto.jwt
from authlib.jose import JsonWebToken
from jose import jwt
from rest_framework_simplejwt.tokens import AccessToken


def with_jose(first, second, third, fourth, key):
    yield jwt.get_unverified_claims(first)  # claim: jwt_unverified
    yield jwt.decode(second, key, options={"verify_signature": False})  # claim: jwt_unverified
    yield jose.jws.verify(third, key, "HS256", verify=False)  # claim: jwt_unverified
    yield jwt.get_unverified_header(fourth)


def with_jose_and_then_verified(token, keys):
    key = keys[jwt.get_unverified_claims(token)["realm"]]
    return jwt.decode(token, key, algorithms="RS256")


def with_authlib(token, key):
    JsonWebToken(["RS256"]).decode(token, key)
    return JsonWebToken(["RS256", "none"]).decode(token, key)  # claim: jwt_unverified


def with_joserfc(token, other, key):
    joserfc.jwt.decode(other, key, algorithms=["none"])  # claim: jwt_unverified
    return joserfc.jws.extract_compact(token).payload  # claim: jwt_unverified


def with_joserfc_in_two_steps(token, keys):
    signed = joserfc.jws.extract_compact(token.encode())
    if joserfc.jws.validate_compact(signed, keys[signed.protected["kid"]]):
        return signed.payload
    return None


def with_jwcrypto(token):
    return jwcrypto.jwt.JWT(jwt=token).token.objects["payload"]  # claim: jwt_unverified


def with_jwcrypto_and_a_key(token, key):
    return jwcrypto.jwt.JWT(jwt=token, key=key).token.objects["payload"]


def with_jwcrypto_in_two_steps(token, keys):
    parsed = jwcrypto.jwt.JWT(jwt=token)
    parsed.validate(keys[parsed.token.objects["protected"]])
    return parsed.claims


def with_simple_jwt(token, other):
    return AccessToken(other)["user_id"], AccessToken(token, verify=False)["user_id"]  # claim: jwt_unverified


def of_another_library(codec, token):
    return codec.decode(token, verify=False)

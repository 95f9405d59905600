# ruff: noqa
"""A weak hash matters where a password goes in, or where a token, a key or a signature comes out."""

import base64
import hashlib
import hmac
import json

from Crypto.Cipher import AES
from cryptography.hazmat.primitives import hashes
from django.conf import settings
from django.core.cache import cache

import digests
from digests import of_page as page_digest


def register(user, form):
    user.stored = hashlib.md5(form.password.data.encode()).hexdigest()  # inferred: given `password`


def salted(request, salt):
    text = salt + ":" + request.POST["user"] + request.POST.get("newPassword", "")
    return hashlib.sha1(text.encode()).hexdigest()  # inferred: given `newPassword`


def fed_later(salt, passphrase):
    state = hashlib.new("md5")  # inferred: given `passphrase`
    state.update(salt)
    state.update(base64.b64encode(passphrase))
    return state.digest()


def fed_through_a_wrapper(passphrase):
    state = hashes.Hash(hashes.SHA1())  # inferred: given `passphrase`
    state.update(passphrase)
    return state.finalize()


def about_a_password(user, password_form, password):
    check(password)
    hashlib.md5(user.password_changed.encode())  # low
    hashlib.md5(password_form.email.encode())  # low
    hashlib.md5(str(len(password)).encode())  # low


def stored(api_token):
    return hashlib.sha1(api_token.encode()).hexdigest()  # inferred: given `api_token`


def remembered_user(api_token):
    return cache.get("user:" + hashlib.sha1(api_token.encode()).hexdigest())  # low


def cached_login(name, password):
    return cache.get(hashlib.sha1(f"{name}{password}".encode()).hexdigest())  # inferred: given `password`


class Allowance:
    @staticmethod
    def spend(value, capacity):
        row, _ = Allowance.objects.get_or_create(value=value)
        row.tokens -= 1 / capacity
        return row.tokens > 0

    @staticmethod
    def for_password(email):
        hidden = hashlib.sha1((email + settings.SECRET_KEY).encode()).hexdigest()  # low
        return Allowance.spend(f"pw-{hidden}", 5)


def unsubscribe_link(email):
    proof = hashlib.sha1((email + settings.SECRET_KEY).encode()).hexdigest()  # inferred: reaches `token`
    return link_to("unsubscribe", token=proof)


def is_ours(body, given):
    return given == hashlib.md5(settings.SECRET_KEY + body).hexdigest()  # inferred: checked as a signature


def has_changed(body, before):
    return before != hashlib.md5(body).hexdigest()  # low


def webhook(request):
    expected = hashlib.sha1(request.body).hexdigest()  # inferred: compared with `X-Signature`
    return request.headers["X-Signature"] == expected


def in_constant_time(body, given):
    return hmac.compare_digest(given, hashlib.sha1(body).hexdigest())  # proven: operand of `compare_digest`


def encrypt(seed):
    key = hashlib.md5(seed).digest()  # proven: the key of `new`
    return AES.new(key, AES.MODE_GCM)


def signed(private, data, padding):
    return private.sign(data, padding, hashes.SHA1())  # inferred: reaches `sign`


def no_secrets(response, page, arguments, tokens):
    key = hashlib.md5(repr(arguments).encode()).hexdigest()  # low
    token = cache.get(key)
    tokens[key] = token
    response.headers["ETag"] = hashlib.md5(page).hexdigest()  # low
    file_signature = hashlib.sha1(page).hexdigest()  # low
    token_id = hashlib.sha1(page).hexdigest()  # low


def change(user, password):
    user.stored = digests.of_text(password)


def serve(response, page):
    response.etag = page_digest(page)
    changed, token = digests.compared(page)
    response.set_cookie("session_id", digests.of_visit(page))

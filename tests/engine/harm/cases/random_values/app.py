# ruff: noqa
"""A predictable value matters where it becomes a secret. A secret beside it does not count."""

import random
import secrets
import string
import time
from dataclasses import dataclass

import jwt
from django.db import models
from werkzeug.security import generate_password_hash

import makers
from makers import STARTED, letters as word

API_KEYS = ["first", "second"]
sessions = {}


def joined():
    password = "".join(random.choice(string.ascii_letters) for _ in range(9))  # inferred: reaches `password`


def added_up(user):
    text = ""
    for _ in range(9):
        text += string.digits[random.randint(0, 9)]  # inferred: reaches `reset_code`
    user.reset_code = text


def make_api_key_for_user(user):
    return f"{user.id}-{random.getrandbits(64):x}"  # inferred: reaches `make_api_key_for_user`


def user_for_token(users):
    return random.choice(users)  # low


def beside_a_secret(password, user):
    token_lifetime = 60 + random.randint(0, 9)  # low
    time.sleep(random.random())  # low
    token = secrets.token_hex(random.randint(16, 32))  # low
    api_key = random.choice(API_KEYS)  # low
    api_key = API_KEYS[random.randrange(2)]  # low
    secret = random.choice(user.friends).secret  # low
    next_token = random.choice(user.words)  # low
    print("token", random.random())  # low


def cookies(response, state):
    response.set_cookie(f"session-{random.randint(0, 99)}", state)  # low
    response.set_cookie("variant", random.choice("ab"))  # low
    response.set_cookie("csrftoken", str(random.random()))  # inferred: reaches `csrftoken`


def tables(user, store):
    sessions[random.getrandbits(64)] = user  # inferred: reaches `sessions`
    store.set(f"otp:{user.id}", random.randint(0, 999999))  # inferred: reaches `otp`
    store.set(f"seat:{user.id}", random.randint(0, 99))  # low


def in_a_dictionary():
    made = {
        "delay": random.random(),  # low
        "proof": random.random(),  # inferred: reaches `nonce`
    }
    nonce = made["proof"]
    token = made


def library_calls(claims):
    jwt.encode(claims, str(random.random()))  # proven: the key of `encode`
    jwt.encode({"variant": random.random()}, API_KEYS[0])  # low
    return generate_password_hash(str(random.random()))  # proven: the password of `generate_password_hash`


def padded(number):
    return str(number).zfill(6)


def set_up(user, password):
    user.save(password)


def through_callees(user):
    seat = padded(random.randint(0, 99))  # low
    pin = padded(random.randint(0, 99))  # inferred: reaches `pin`
    set_up(user, str(random.random()))  # inferred: reaches `password`
    set_up(random.choice(user.friends), "")  # low


@dataclass
class Grant:
    weight: float
    secret: float


def as_fields():
    return Grant(
        random.random(),  # low
        random.random(),  # inferred: reaches `secret`
    )


class Invitation:
    def __init__(self):
        self.colour = random.choice("rgb")  # low
        self.proof = random.getrandbits(32)  # inferred: reaches `token`
        self.stamp = random.getrandbits(32)  # inferred: reaches `nonce`

    def send(self):
        mail(colour=self.colour, token=self.proof)


def invited():
    nonce = Invitation().stamp


class Device(models.Model):
    token = models.CharField(default=makers.digits)
    salt = models.CharField(default=lambda: str(random.random()))  # inferred: reaches `salt`
    name = models.CharField(default=makers.nickname)


def in_a_closure():
    drawn = random.random()  # inferred: reaches `secret`

    def later():
        return connect(secret=drawn)

    return later


def configure(app):
    app.config["SECRET_KEY"] = STARTED
    return {"password": word(8)}


def countdown(rounds):
    return countdown(rounds - 1) if rounds else random.random()  # low

# ruff: noqa
import random

STARTED = str(random.random())  # inferred: reaches `SECRET_KEY` at app.py
secret_delay = random.random()  # low


def letters(length):
    return "".join(random.sample("abcdefghijk", length))  # inferred: reaches `password` at app.py


def digits():
    return str(random.getrandbits(64))  # inferred: reaches `token` at app.py


def nickname():
    return str(random.getrandbits(64))  # low

# ruff: noqa
"""What a helper's hash is for shows only in its callers."""

from hashlib import md5


def of_text(text):
    return of_bytes(text.encode())


def of_bytes(content):
    return md5(content).hexdigest()  # inferred: given `password` at app.py


def of_page(page):
    return md5(page).hexdigest()  # low


def of_visit(page):
    return md5(page).hexdigest()  # inferred: reaches `session_id` at app.py


def compared(page):
    first = md5(page).hexdigest()  # low
    second = md5(page[1:]).hexdigest()  # inferred: reaches `token` at app.py
    return first, second

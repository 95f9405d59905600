"""Secrets that only their use, or a variant of a name, gives away."""

import hmac
import os

import jwt
from cryptography.fernet import Fernet
from flask import request

PHRASE = "open sesame"  # claim: hardcoded_secret
SECRET_KEY = "$k{3v9%s!x0q#m2z7@w}8r1t5y6u4i-o=p+a_d(f)g"  # claim: hardcoded_secret
SECRET_KEY_HMAC_2 = "t0ps3cr3tK3y"  # claim: hardcoded_secret
SECRET_KEY_FILE = "key-2.pem"
AWS_SECRET_KEY = "aws_secret_key"
JWT_SECRET = os.environ.get("JWT_SECRET", "Zq81hd0alwP")  # heuristic: hardcoded_secret
API_TOKEN = os.environ.get("API_TOKEN", "")
REGION = os.environ.get("REGION", "eu-west-1")


def configure(app):
    app.secret_key = "secret"  # claim: hardcoded_secret


def keys(claims, token, key, body):
    jwt.encode(claims, "changeit", algorithm="HS256")  # claim: hardcoded_secret
    jwt.decode(token, PHRASE, algorithms=["HS256"])
    jwt.decode(token, "-----BEGIN PUBLIC KEY-----\nMFkw", algorithms=["ES256"])
    jwt.encode(claims, key, algorithm="HS256")
    Fernet(b"ZmDfcTF7_60GrrY167zsiPd67pEvs0aGOv2oasOM1Pg=")  # claim: hardcoded_secret
    hmac.new(b"WebAppData", body, "sha256")  # heuristic: hardcoded_secret


def back_door():
    password = request.form.get("pass")
    return password == "letmein" or request.form["password"] == ""  # claim: hardcoded_secret


def changed(users):
    return users.change_password("ada") == "success"

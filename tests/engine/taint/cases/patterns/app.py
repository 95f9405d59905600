import hashlib, hmac, random, ssl, urllib3, os
from hashlib import md5 as digest
from random import SystemRandom, choice
import httpx, paramiko, requests
from flask import Flask, jsonify, make_response, redirect
app = Flask(__name__)
app.config.update(DEBUG=True)  # claim: debug_enabled
app.config["DEBUG"] = os.environ.get("DEBUG") == "1"
VERIFY = False


def hashes(data, name):
    digest(data)  # claim: weak_hash
    hashlib.new("SHA1", data)  # claim: weak_hash
    hashlib.new(name, data)
    hashlib.md5(data, usedforsecurity=False)
    hashlib.pbkdf2_hmac("sha256", data, b"", 9)


def token():
    SystemRandom().choice("ab")
    random.SystemRandom().random()
    return choice("ab")  # claim: weak_random


def connections(url, verify):
    requests.get(url, verify=verify)
    requests.get(url, verify=VERIFY)  # claim: tls_verification_off
    requests.get(url, **{"verify": False})  # claim: tls_verification_off
    with requests.Session() as session:
        session.verify = False  # claim: tls_verification_off
    context = ssl.create_default_context()
    context.check_hostname = False  # claim: tls_verification_off
    httpx.AsyncClient(verify=False)  # claim: tls_verification_off


def cookies(secure):
    response = redirect("/")
    response.set_cookie("a", "b")  # claim: insecure_cookie
    response.set_cookie("a", "b", secure=secure)
    response.set_cookie("a", "", expires=0)
    response.set_cookie("a", "b", None, None, "/", None, True)


def main():
    app.run(debug=bool(os.environ.get("DEBUG")))

import subprocess

import jinja2
import jwt
import paramiko
from Crypto.Cipher import AES, DES


def rejected_in_ruff(key, client):
    DES.new(key, DES.MODE_CBC)
    jinja2.Environment(autoescape=False)
    client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    subprocess.run(["git", "log", key])
    jwt.decode(key, options={"verify_signature": False})
    AES.new(key, AES.MODE_ECB)


def rejected_in_bandit(key, client):
    DES.new(key, DES.MODE_CBC)
    jinja2.Environment(autoescape=False)
    client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    subprocess.run(["git", "log", key])
    jwt.decode(key, options={"verify_signature": False})
    AES.new(key, AES.MODE_ECB)


def rejected_with_both(key, client):
    DES.new(key, DES.MODE_CBC)
    jinja2.Environment(autoescape=False)
    client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    subprocess.run(["git", "log", key])
    jwt.decode(key, options={"verify_signature": False})
    AES.new(key, AES.MODE_ECB)


def in_the_baseline(key, client):
    DES.new(key, DES.MODE_CBC)
    jinja2.Environment(autoescape=False)
    client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    subprocess.run(["git", "log", key])
    jwt.decode(key, options={"verify_signature": False})
    AES.new(key, AES.MODE_ECB)


def accepted(key, client):
    DES.new(key, DES.MODE_CBC)
    jinja2.Environment(autoescape=False)
    client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    subprocess.run(["git", "log", key])
    jwt.decode(key, options={"verify_signature": False})
    AES.new(key, AES.MODE_ECB)


def unjudged(key, client):
    DES.new(key, DES.MODE_CBC)
    jinja2.Environment(autoescape=False)
    client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    subprocess.run(["git", "log", key])
    jwt.decode(key, options={"verify_signature": False})
    AES.new(key, AES.MODE_ECB)

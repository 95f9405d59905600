"""Quoting stops the shell, and not the program."""

import os
import subprocess
from shlex import join, quote

from flask import request


def lines():
    a = request.args["a"]
    os.system("git clone " + quote(a))  # claim: argument_injection
    os.system(f"cd /srv && git log --oneline {quote(a)} | head")  # claim: argument_injection
    os.system(f"git log -- README; git show {quote(a)}")  # claim: argument_injection
    subprocess.run(join(["curl", a]), shell=True)  # claim: argument_injection
    subprocess.run(["sh", "-c", "git clone " + quote(a)])  # claim: argument_injection
    os.system("git clone " + a)  # claim: command_injection
    os.system("git clone -- " + quote(a))
    os.system("git commit -m " + quote(a))
    os.system("git log --author=" + quote(a))
    os.system("git log > " + quote(a))
    os.system(f"git log {quote(str(int(a)))} -- {quote(request.args['b'])}")


def run(line):
    os.system(line)  # claim: argument_injection


def through_a_helper():
    run("git clone " + quote(request.args["a"]))

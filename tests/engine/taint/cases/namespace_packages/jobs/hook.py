from acme.store import shell
from flask import request


def run():
    shell.from_outside(request.args["line"])

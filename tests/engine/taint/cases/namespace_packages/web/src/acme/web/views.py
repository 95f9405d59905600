from acme.store.shell import from_a_portion
from flask import request


def run():
    from_a_portion(request.args["line"])

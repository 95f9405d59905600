from flask import request
from helpers import run
from toolkit import evaluate


def view():
    run(request.args["a"])
    evaluate(request.args["a"])

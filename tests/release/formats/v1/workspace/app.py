import logging
import os

from flask import request


def rejected():
    os.system("ls " + request.args["folder"])


def known_debt():
    return eval(request.args["formula"])


def leak(password):
    logging.info(password)

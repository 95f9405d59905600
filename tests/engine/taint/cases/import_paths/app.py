import sqlalchemy.sql.expression
import yaml.loader
from django.shortcuts import HttpResponseRedirect
from flask.globals import request
from httpx._client import Client
from requests import sessions
from requests.utils import quote
from sqlalchemy.sql import expression
from sqlalchemy.sql._elements_constructors import text as defined_text
from sqlalchemy.sql.expression import literal, text


def sinks():
    name = request.args["name"]
    text(name)  # claim: sql_injection
    defined_text(name)  # claim: sql_injection
    expression.text(name)  # claim: sql_injection
    sqlalchemy.sql.expression.literal_column(name)  # claim: sql_injection
    literal(name)
    Client().get(name)  # claim: ssrf
    sessions.session().get(name)  # claim: ssrf
    HttpResponseRedirect(name)  # claim: open_redirect


def what_makes_a_call_safe():
    name = request.args["name"]
    open("/srv/" + quote(name, safe="") + ".txt")
    yaml.load(name, yaml.loader.SafeLoader)
    yaml.load(name, yaml.loader.Loader)  # claim: unsafe_deserialization

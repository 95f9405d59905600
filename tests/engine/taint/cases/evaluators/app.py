import importlib.util
import pydoc
import timeit

import redis
import sympy
from chameleon import PageTextTemplate
from Cheetah.Template import Template as Cheetah
from django.utils.module_loading import import_string
from flask import make_response, request
from genshi.template import MarkupTemplate
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import ImmutableSandboxedEnvironment
from mako.lookup import TemplateLookup
from mako.template import Template as Mako
from simpleeval import simple_eval


def code():
    text = request.args["text"]
    timeit.Timer(text)  # claim: code_injection
    sympy.simplify(text)  # claim: code_injection
    sympy.simplify(sympy.Symbol(text) + 1)
    simple_eval(text)
    redis.Redis().eval(f"return redis.call('get', '{text}')", 0)  # claim: code_injection
    redis.Redis().eval("return redis.call('get', KEYS[1])", 1, text)


def code_by_name():
    name = request.args["name"]
    pydoc.locate(name)  # claim: code_injection
    import_string(name)  # claim: code_injection
    import_string(f"shop.exporters.{name}")
    importlib.util.spec_from_file_location("plugin", f"/srv/{name}.py")  # claim: code_injection
    importlib.util.spec_from_file_location(name, "/srv/plugin.py")


def templates():
    text = request.args["text"]
    Mako(text)  # claim: template_injection
    Mako(filename="/srv/pages/" + text)  # claim: path_traversal
    Mako("Hello, ${name}").render(name=text)
    TemplateLookup().put_string("page", text)  # claim: template_injection
    PageTextTemplate(text)  # claim: template_injection
    MarkupTemplate(text)  # claim: template_injection
    Cheetah(text)  # claim: template_injection
    Cheetah("Hello, $name", searchList=[{"name": text}])
    NativeEnvironment().from_string(text)  # claim: template_injection
    # Its severity is low.
    page = ImmutableSandboxedEnvironment().from_string(text)  # claim: template_injection
    make_response(page.render())  # heuristic: xss

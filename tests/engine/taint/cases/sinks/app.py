import base64, importlib, io, os, pickle, shlex, shutil, subprocess, tarfile, tempfile, zipfile, sqlite3, html, json, re
import urllib.request, xml.etree.ElementTree as ET
from pathlib import Path
import aiohttp, httpx, jinja2, ldap, ldap3, pandas, peewee, psycopg2, requests, urllib3, yaml, mako.template
from flask import Response, make_response, redirect, request, render_template, Markup
from lxml import etree
from psycopg2 import sql
from psycopg2.extras import execute_values
from ruamel.yaml import YAML
from sqlalchemy import create_engine
from tortoise import Tortoise
from PIL import Image
http = requests.Session()


def databases(cursor):
    a = request.args["a"]
    cursor.execute(sql.SQL("SELECT {}").format(sql.Identifier(a)))
    cursor.execute(sql.SQL("SELECT {}").format(sql.SQL(a)))  # claim: sql_injection
    execute_values(cursor, f"INSERT INTO {a} VALUES %s", [])  # claim: sql_injection
    cursor.copy_expert(f"COPY {a} TO STDOUT", None)  # claim: sql_injection
    cursor.execute(cursor.mogrify("SELECT %s", (a,)))
    cursor.execute(cursor.mogrify(f"SELECT {a}"))  # claim: sql_injection
    pandas.read_sql_query(f"SELECT {a}", create_engine("x"))  # claim: sql_injection
    pandas.read_csv("a.csv").query(a)  # claim: code_injection
    Tortoise.get_connection("default").execute_query(f"SELECT {a}")  # claim: sql_injection
    cursor.query(f"SELECT * FROM t WHERE a = '{a}'")  # claim: sql_injection
    cursor.run_sql("DELETE FROM t WHERE a = " + a)  # claim: sql_injection
    cursor.query(a)
    cursor.execute("SELECT * FROM t WHERE a IN (%s)" % ",".join("?" * len(a)), a)


def commands():
    a = request.args["a"]
    subprocess.run(["git", "log", a])  # claim: argument_injection
    subprocess.run(shlex.split(f"git log {a}"))  # claim: argument_injection
    subprocess.run(f"git log {a}".split())  # claim: argument_injection
    subprocess.run(shlex.split(a))  # claim: command_injection
    subprocess.run(" ".join(["ls", a]), shell=True)  # claim: command_injection
    subprocess.run(["/bin/bash", "-c", f"ls {a}"])  # claim: command_injection
    subprocess.run(["ssh", "host", f"ls {a}"])  # claim: command_injection
    subprocess.run(["sudo", a])  # claim: command_injection
    subprocess.run(" ".join(map(shlex.quote, ["ls", a])), shell=True)  # claim: argument_injection
    os.execl("/bin/sh", "sh", "-c", a)  # claim: command_injection
    options = {"shell": True}
    subprocess.Popen(f"ls {a}", **options)  # claim: command_injection
    os.system("sh -c " + shlex.quote(a))  # claim: command_injection


def code():
    a = request.args["a"]
    exec(compile(a, "<a>", "exec"))  # claim: code_injection
    importlib.import_module(a)  # claim: code_injection
    importlib.import_module("plugins." + a)
    jinja2.Environment().from_string(a).render()  # claim: template_injection
    jinja2.Template("<p>{{ a }}</p>").render(a=a)
    mako.template.Template(a)  # claim: template_injection


def files():
    a = request.args["a"]
    Image.open("/srv/" + a)  # claim: path_traversal
    Image.open(request.files["a"])
    Image.open(io.BytesIO(request.data))
    pandas.read_csv(f"/srv/{a}")  # claim: path_traversal
    pandas.read_csv(request.files["a"])
    zipfile.ZipFile(f"/srv/{a}")  # claim: path_traversal
    zipfile.ZipFile(request.files["a"])
    tarfile.open(fileobj=request.files["a"])
    sqlite3.connect(f"/srv/{a}.db")  # claim: path_traversal
    Path("/srv").joinpath(a).unlink()  # claim: path_traversal
    Path("/srv/a").write_text(a)
    Path("/srv/a").rename(a)  # claim: path_traversal
    shutil.copy("/srv/a", a)  # claim: path_traversal
    open(os.path.join("/srv", os.path.split(a)[1]))
    open("/srv/" + a.split("/")[-1])  # heuristic: path_traversal
    open("/srv/a." + a.rsplit(".", 1)[1])


def fetches():
    a = request.args["a"]
    http.get(a)  # claim: ssrf
    http.send(requests.Request("GET", a).prepare())  # claim: ssrf
    urllib.request.urlopen(urllib.request.Request("https://a.example/", data=a.encode(), headers={"A": a}))
    urllib.request.urlopen(urllib.request.Request(a))  # claim: ssrf
    urllib3.PoolManager().urlopen("GET", a)  # claim: ssrf
    httpx.Client(base_url=a)  # claim: ssrf
    httpx.Client(base_url="https://a.example").get(f"/users/{a}")
    requests.post("https://a.example", json={"a": a})
    requests.get(urllib.parse.urljoin("https://a.example/", a))  # claim: ssrf
    requests.get(urllib.parse.urljoin("https://a.example/", f"users/{a}"))


def formats():
    a = request.data
    yaml.load(a, Loader=yaml.SafeLoader)
    yaml.load(a)  # claim: unsafe_deserialization
    YAML(typ="unsafe").load(a)  # claim: unsafe_deserialization
    YAML(typ="safe").load(a)
    YAML().load(a)
    pickle.load(io.BytesIO(base64.b64decode(a)))  # claim: unsafe_deserialization
    ET.fromstring(a)
    etree.parse(io.BytesIO(a), etree.XMLParser(resolve_entities=True))  # claim: xxe
    etree.iterparse(io.BytesIO(a), resolve_entities=True)  # claim: xxe
    ET.parse("a.xml").getroot().findall(f".//a[@b='{a}']")  # claim: xpath_injection
    etree.XPathEvaluator(etree.parse("a.xml"))(f"//a[@b='{a}']")  # claim: xpath_injection


def directories(connection):
    a = request.args["a"]
    ldap.initialize("ldap://a").search_s("o=a", ldap.SCOPE_SUBTREE, f"(uid={a})")  # claim: ldap_injection
    connection.search("o=a", f"(uid={a})")  # claim: ldap_injection
    connection.search("books", a)
    with ldap3.Connection("a") as bound:
        bound.search("o=a", "(uid=%s)" % a)  # claim: ldap_injection


def pages():
    a = request.args["a"]
    make_response(f'<p title="{html.escape(a, quote=False)}">')  # claim: xss
    make_response(f"<p>{html.escape(a, quote=False)}</p>")
    make_response(jinja2.Template("<p>{{ a }}</p>").render(a=a))  # claim: xss
    make_response(jinja2.Template("<p>{{ a }}</p>", autoescape=True).render(a=a))
    make_response(a.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;").replace("'", "&#39;"))
    make_response(Markup("<b>%s</b>") % a)
    Response("", status=302, headers={"Location": a})  # claim: open_redirect

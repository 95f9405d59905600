# ruff: noqa
"""A sanitizer clears input only in the places whose need its guarantee meets."""

import base64, html, ipaddress, os, re, shlex, shutil, socket, time
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote, urljoin, urlparse, urlunsplit

import ldap3, nh3, pymysql, requests
from django.utils.html import escapejs, format_html
from flask import Flask, make_response, redirect, render_template, request
from ldap3.utils.conv import escape_filter_chars
from ldap3.utils.dn import escape_rdn
from tornado.httputil import url_concat
from werkzeug.utils import safe_join, secure_filename

app = Flask(__name__)


def in_a_page():
    a = request.args["a"]
    make_response(f"<p>{nh3.clean(a)}</p>")
    make_response(f"<img alt='{nh3.clean(a)}'>")  # claim: xss
    make_response(f'<img alt="{html.escape(a)}">')
    make_response(f"<img alt={html.escape(a)}>")  # claim: xss
    make_response(f"<img alt={quote(a)}>")
    make_response(f"<script>show('{escapejs(a)}')</script>")
    make_response(f"<script>show({escapejs(a)})</script>")  # claim: xss
    make_response(f"<b onclick=\"show('{escapejs(a)}')\">")
    make_response(f"<b onclick=\"show('{html.escape(a)}')\">")  # claim: xss
    make_response(f'<a href="{html.escape(a)}">')  # claim: xss
    make_response(f'<a href="{html.escape("/find/" + a)}">')
    make_response('<img alt="' + a.replace('"', "") + '">')
    make_response('<img alt="' + a.replace("<", "") + '">')  # claim: xss
    format_html("<b title='{}'>{}</b>", a, a)
    format_html("<a href='{to}'>x</a>", to=a)  # claim: xss
    return render_template("page.html", a=a, link="/find/" + a)


def embedded_again():
    link = f'<a href="{app.name}">{html.escape(request.args["a"])}</a>'
    make_response("<p>" + link + "</p>")
    make_response("<script>" + link + "</script>")  # claim: xss


def attribute(text):
    return f'<img alt="{text}">'


def placed_by_a_callee():
    a = request.args["a"]
    make_response(attribute(html.escape(a)))
    make_response(attribute(nh3.clean(a)))  # claim: xss
    make_response(unquote(attribute(quote(a))))  # claim: xss


def in_a_query(cursor: pymysql.cursors.Cursor):
    a = pymysql.converters.escape_string(request.args["a"])
    cursor.execute(f"SELECT * FROM item WHERE name = '{a}'")
    cursor.execute(f"SELECT * FROM item WHERE kind = 'x' AND size = {a}")  # claim: sql_injection
    cursor.execute(f"SELECT * FROM item -- the user's\nWHERE name = '{a}'")
    condition = f"name = '{a}'" if app.debug else f"size = {a}"
    cursor.execute("SELECT * FROM item WHERE " + condition)  # claim: sql_injection
    cursor.execute(f"SELECT * FROM item WHERE key = '{base64.b64encode(request.data)}'")


def in_a_shell(words):
    a = request.args["a"]
    os.system("du " + shlex.quote(a))  # claim: argument_injection
    os.system(shlex.quote(a) + " --help")  # claim: command_injection
    os.system("cd /srv && " + shlex.quote(a))  # claim: command_injection
    os.system(shlex.join(["du", a]))  # claim: argument_injection
    os.system(shlex.join([a, "du"]))  # claim: command_injection
    os.system(" ".join(shlex.quote(word) for word in [*words, a]))  # claim: argument_injection
    os.system("date +" + time.strftime(a))  # claim: command_injection
    if a.isalnum():
        os.system("du " + a)
        os.system(a)  # claim: command_injection


def as_an_address():
    a, b, c = request.args["a"], request.args["b"], request.args["c"]
    socket.inet_aton(a)
    os.system("host " + a)  # claim: command_injection
    ipaddress.IPv4Address(b)
    os.system("host " + b)
    requests.get(f"http://{b}/")  # claim: ssrf
    ipaddress.ip_address(c)
    os.system("host " + c)  # heuristic: command_injection


def in_a_url():
    a = request.args["a"]
    redirect(quote_plus(a))
    redirect(quote(a))  # claim: open_redirect
    redirect("//" + quote_plus(a))  # claim: open_redirect
    redirect(f"https://{quote_plus(a)}.shop.example/")
    redirect("/" + a)  # claim: open_redirect
    redirect("/" + a.lstrip("/\\"))  # heuristic: open_redirect
    redirect(url_concat(app.config["HOME"], {"from": a}))
    redirect(url_concat(a, {"from": "home"}))  # claim: open_redirect
    requests.get(urlunsplit(("https", "api.example", a, "", "")))
    requests.get(urlunsplit(("https", a, "/", "", "")))  # claim: ssrf
    requests.get(app.config["API"] + a)  # heuristic: ssrf
    socket.create_connection((quote_plus(a), 80))  # claim: ssrf
    if urlparse(urljoin("https://shop.example/", a)).netloc == "shop.example":
        redirect(a)  # claim: open_redirect


def in_a_path():
    a = request.args["a"]
    open(os.path.join("/srv", os.path.basename(a)))
    open(os.path.join("/srv", os.path.basename(a), "notes"))  # claim: path_traversal
    open(Path("/srv") / os.path.basename(a) / "notes")  # claim: path_traversal
    open(os.path.join("/srv", "user_" + os.path.basename(a), "notes"))
    open(os.path.join("/srv", secure_filename(a), "notes"))
    shutil.rmtree("/srv/" + re.sub(r"[^\w.]", "", a))  # claim: path_traversal
    shutil.rmtree("/srv/" + re.sub(r"\W", "", a))
    open("/srv/" + a.replace(".", ""))
    open(os.path.join("/srv", a.replace(".", "")))  # claim: path_traversal
    open("/srv/logo." + a.rpartition(".")[2])
    open("/srv/logo." + a.rsplit(".", 1)[0])  # claim: path_traversal
    open("/srv/" + quote(a, safe=""))
    open("/srv/" + quote(a))  # claim: path_traversal
    open("/srv/" + os.path.basename(a).replace("+", "/"))  # claim: path_traversal
    open(safe_join("/srv", a))
    open(safe_join(a, "notes"))  # claim: path_traversal


@app.get("/<name>/<path:rest>")
def routed(name, rest):
    open("/srv/" + name)  # heuristic: path_traversal
    open(f"/srv/{name}/notes")  # claim: path_traversal
    open("/srv/" + unquote(name))  # claim: path_traversal
    open("/srv/" + rest)  # claim: path_traversal
    return ""


def in_a_directory(connection: ldap3.Connection):
    a = request.args["a"]
    connection.search(f"ou={escape_rdn(a)}", f"(cn={escape_filter_chars(a)})")
    connection.search("ou=staff", f"(cn={escape_rdn(a)})")  # claim: ldap_injection
    connection.search(f"ou={escape_filter_chars(a)}", "(cn=*)")  # claim: ldap_injection

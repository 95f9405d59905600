import bonsai
import ldap
import ldap3
from flask import Flask, request
from flask_ldap3_login import LDAP3LoginManager
from flask_simpleldap import LDAP
from ldap.dn import escape_dn_chars
from ldap3.utils.conv import escape_filter_chars

app = Flask(__name__)
directory = LDAP(app)
manager = LDAP3LoginManager(app)


def with_ldap3():
    name = request.args["name"]
    connection = ldap3.Connection(ldap3.Server("directory.example"))
    connection.extend.standard.paged_search("ou=staff", f"(uid={name})")  # claim: ldap_injection
    connection.extend.standard.paged_search("ou=staff", f"(uid={escape_filter_chars(name)})")
    connection.delete(f"uid={name},ou=staff")  # claim: ldap_injection
    connection.delete(f"uid={escape_filter_chars(name)},ou=staff")  # claim: ldap_injection
    connection.modify("uid=ada,ou=staff", {"cn": [(ldap3.MODIFY_REPLACE, [name])]})
    ldap3.Reader(connection, "person", "ou=staff", f"(uid={name})")  # claim: ldap_injection
    ldap3.Server(name)  # claim: ssrf


def with_python_ldap():
    name = request.args["name"]
    connection = ldap.initialize("ldaps://directory.example")
    connection.read_s("ou=staff", f"(uid={name})")  # claim: ldap_injection
    connection.delete_s(f"uid={name},ou=staff")  # claim: ldap_injection
    connection.delete_s(f"uid={escape_dn_chars(name)},ou=staff")
    connection.simple_bind_s("uid=ada,ou=staff", name)


def with_bonsai():
    name = request.args["name"]
    with bonsai.LDAPClient("ldaps://directory.example").connect() as connection:
        connection.search("ou=staff", 2, f"(uid={name})")  # claim: ldap_injection
        connection.search("ou=staff", 2, f"(uid={bonsai.escape_filter_exp(name)})")


def with_wrappers():
    name = request.args["name"]
    directory.get_object_details(user=name)
    directory.bind_user(name, request.form["password"])
    directory.get_object_details("ada", query_filter=f"(&(uid=%s)(ou={name}))")  # claim: ldap_injection
    directory.bind.search_s("ou=staff", 2, f"(uid={name})")  # claim: ldap_injection
    manager.get_user_info_for_username(name)
    manager.get_object("ou=staff", f"(uid={name})", ["cn"])  # claim: ldap_injection
    manager.connection.search("ou=staff", f"(uid={name})")  # claim: ldap_injection

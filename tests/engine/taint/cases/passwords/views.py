"""Passwords from requests, in models, SQL and documents."""

import hashlib

import bcrypt
from django.contrib.auth import authenticate
from django.contrib.auth.models import User as DjangoUser
from fastapi import FastAPI
from flask import request
from werkzeug.security import generate_password_hash

from models import *

api = FastAPI()
USERS = {}


def in_a_model():
    password = request.form["password"].strip()
    User(name="ada", password=password)  # claim: plaintext_password
    User(password=generate_password_hash(password))
    Student("ada", password)
    Member.objects.create(password=password)  # claim: plaintext_password
    DjangoUser.objects.create(password=password)  # claim: plaintext_password
    DjangoUser.objects.create_user("ada", password=password)
    Room(password=password)  # heuristic: plaintext_password


def in_a_model_that_hashes():
    password = request.get_json().get("password")
    ValidatedUser(password=password)
    UserWithSetter(password=password)
    TypedUser(password=password)
    SavingMember.objects.create(password=password)
    ValidatedUser.query.first().password = password


def for_another_service(mailer):
    MailAccount(password=request.form["password"])
    SyncAccount(password=request.form["password"])
    mailer.password = request.form["password"]


def changed(form, current_user):
    user = db.session.query(User).first()
    user.password = form.new_password.data  # claim: plaintext_password
    current_user.password = form.new_password.data  # heuristic: plaintext_password


def hashed_afterwards():
    user = User(password=request.form["password"])
    user.set_password(request.form["password"])


def hashed_before():
    data = request.get_json()
    data["password"] = generate_password_hash(data["password"])
    User(password=data["password"])


def compared(cursor):
    password = request.form["password"]
    User.query.filter_by(name="ada", password=password)  # claim: plaintext_password
    User.query.filter(User.password == password)  # claim: plaintext_password
    if User.query.first().password == password:  # claim: plaintext_password
        return True
    user = cursor.fetchone()
    if user["password"] == password:  # claim: plaintext_password
        return True
    return password == request.form["confirm_password"] and authenticate(username="ada", password=password)


def edited(form, user):
    if form.password.data != user.password:  # heuristic: plaintext_password
        user.password = generate_password_hash(form.password.data)


def in_sql(cursor):
    password = request.form["password"]
    cursor.execute("INSERT INTO users (name, password) VALUES (?, ?)", ("ada", password))  # claim: plaintext_password
    cursor.execute("UPDATE accounts SET password = :new", {"new": password})  # claim: plaintext_password
    cursor.execute("SELECT id FROM users WHERE name = %s AND password = %s", ["ada", password])  # claim: plaintext_password
    cursor.execute("INSERT INTO users (password) VALUES (crypt(%s, gen_salt('bf')))", [password])
    cursor.execute("INSERT INTO users (password) VALUES (?)", [generate_password_hash(password)])
    cursor.execute("INSERT INTO smtp_servers (password) VALUES (?)", [password])


def in_documents(mongo):
    password = request.json["password"]
    mongo.users.insert_one({"name": "ada", "password": password})  # claim: plaintext_password
    mongo.users.update_one({"name": "ada"}, {"$set": {"password": password}})  # claim: plaintext_password
    mongo.users.insert_one({"password": bcrypt.hashpw(password.encode(), bcrypt.gensalt())})
    mongo.proxies.insert_one({"host": "edge", "password": password})
    USERS["ada"] = {"password": password}  # claim: plaintext_password


def create(cursor, password):
    cursor.execute("INSERT INTO users (password) VALUES (?)", [password])  # claim: plaintext_password


def create_hashed(cursor, password):
    cursor.execute("INSERT INTO users (password) VALUES (?)", [password])


def through_helpers(cursor):
    create(cursor, request.form["pw"])
    create_hashed(cursor, generate_password_hash(request.form["pw"]))
    fast(request.form["pw"])
    shortened(request.form["pw"])


def fast(password):
    return hashlib.sha256(b"salt" + password.encode()).hexdigest()  # claim: weak_hash


def shortened(password):
    return bcrypt.hashpw(hashlib.sha256(password.encode()).digest(), bcrypt.gensalt())


def store(body: UserIn):
    User(name=body.name, password=body.password)  # claim: plaintext_password


@api.post("/users")
def from_a_body(body: UserIn):
    store(body)
    User(**body.model_dump())  # claim: plaintext_password
    User(**body.model_dump(exclude={"password"}))
    UserIn(name="ada", password=body.password)


@api.post("/hashed")
def from_a_body_that_hashes(body: HashedUserIn):
    User(password=body.password)

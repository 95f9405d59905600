from django.db import models
from flask_sqlalchemy import SQLAlchemy
from pydantic import BaseModel, field_validator
from sqlalchemy.orm import validates
from sqlalchemy_utils import PasswordType
from werkzeug.security import generate_password_hash

db = SQLAlchemy()


class User(db.Model):
    name = db.Column(db.String(80))
    password = db.Column(db.String(80), nullable=False)

    def set_password(self, password):
        self.password = generate_password_hash(password)


class Student(db.Model):
    password = db.Column(db.Text)

    def __init__(self, name, password):
        self.name = name
        self.password = password  # claim: plaintext_password


class ValidatedUser(db.Model):
    password = db.Column(db.String(80))

    @validates("password")
    def hashed(self, key, value):
        return generate_password_hash(value)


class UserWithSetter(db.Model):
    digest = db.Column(db.String(80))

    @property
    def password(self):
        return self.digest

    @password.setter
    def password(self, value):
        self.digest = generate_password_hash(value)


class TypedUser(db.Model):
    password = db.Column(PasswordType(schemes=["argon2"]))


class MailAccount(db.Model):
    password = db.Column(db.String(80))


class SyncAccount(db.Model):
    host = db.Column(db.String(80))
    password = db.Column(db.String(80))


class Room(db.Model):
    password = db.Column(db.String(80))


class Member(models.Model):
    password = models.CharField(max_length=80)


class SavingMember(models.Model):
    password = models.CharField(max_length=80)

    def save(self, **options):
        self.password = generate_password_hash(self.password)
        super().save(**options)


class UserIn(BaseModel):
    name: str
    password: str


class HashedUserIn(BaseModel):
    password: str

    @field_validator("password")
    def hashed(cls, value):
        return generate_password_hash(value)

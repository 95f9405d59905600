from flask_wtf import FlaskForm
from marshmallow import Schema, fields
from wtforms import IntegerField, SelectField, StringField, Form


class Search(FlaskForm):
    term = StringField("Term")
    page = IntegerField("Page")
    order = SelectField("Order", choices=["name", "price"])


class Plain(Form):
    term = StringField("Term")


class Order(Schema):
    note = fields.Str()
    count = fields.Int()

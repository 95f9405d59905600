from flask_pymongo import PyMongo
from flask_sqlalchemy import SQLAlchemy
db = SQLAlchemy()
mongo = PyMongo()


class Item(db.Model):
    name = db.Column(db.String)

import os
from flask import Flask, request
from flask_restx import Api, Namespace, Resource, reqparse
api = Api(Flask(__name__))
space = Namespace("a")
parser = reqparse.RequestParser()
parser.add_argument("page", type=int)
parser.add_argument("name")


@space.route("/<int:number>/<name>")
class Item(Resource):
    def get(self, number, name):
        os.system(f"a {number}")
        os.system(name)  # claim: command_injection
        arguments = parser.parse_args()
        os.system(f"a {arguments['page']}")
        os.system(arguments["name"])  # claim: command_injection

    def post(self, number, name):
        os.system(api.payload["a"])  # claim: command_injection
        return name

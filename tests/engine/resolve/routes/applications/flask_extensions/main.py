import flask_restful
import flask_restx
import flask_smorest
from flask import Blueprint, Flask
from flask.views import MethodView
from flask_sock import Sock

app = Flask(__name__)
app.config.update(API_TITLE="t", API_VERSION="1", OPENAPI_VERSION="3.0.2")


def inner(view):
    return view


def outer(view):
    return view


class Scoped(flask_restful.Api):
    def add_scoped(self, resource, *urls, **options):
        self.add_resource(resource, *[f"/<org>{url}" for url in urls], **options)


class User(flask_restful.Resource):
    def get(self): ...  # layers: wrapper:outer wrapper:inner
    def put(self): ...


class Team(flask_restful.Resource):
    def post(self): ...


rest = Blueprint("rest", __name__, url_prefix="/rest")
restful = flask_restful.Api(rest, prefix="/v1", decorators=[inner, outer])
restful.add_resource(User, "/me", "/users/<int:number>")
app.register_blueprint(rest)
scoped = Scoped()
scoped.add_scoped(Team, "/teams", "/groups", endpoint="teams")
scoped.init_app(app)

documented = Blueprint("documented", __name__, url_prefix="/x")
restx = flask_restx.Api(documented, decorators=[outer])
cats = flask_restx.Namespace("cats", decorators=[inner])
dogs = flask_restx.Namespace("dogs", path="/hounds/")
birds = restx.namespace("birds")


@cats.route("/", "/<name>")
class CatList(flask_restx.Resource):
    def head(self): ...  # layers: wrapper:outer wrapper:inner


@dogs.route("")
class Dogs(flask_restx.Resource):
    def delete(self): ...  # layers: wrapper:outer


@birds.route("/all")
class Birds(flask_restx.Resource):
    def patch(self): ...


@restx.route("/status")
class Status(flask_restx.Resource):
    def post(self): ...


restx.add_namespace(cats, path="/felines")
restx.add_namespace(dogs)
app.register_blueprint(documented)

pets = flask_smorest.Blueprint("pets", __name__, url_prefix="/pets")


@pets.route("/<number>")
class Pet(MethodView):
    def post(self, number): ...


flask_smorest.Api(app).register_blueprint(pets)
sock = Sock(app)


@sock.route("/echo")
def echo(socket): ...


served = [app]

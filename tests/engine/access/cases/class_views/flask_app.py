from flask import Flask, abort
from flask.views import MethodView
from flask_login import current_user, login_required
from flask_restful import Api, Resource

app = Flask(__name__)
api = Api(app)


class Private(MethodView):
    decorators = [login_required]


class Inbox(Private):
    def get(self):  # route: user
        return "inbox"


class Staff(MethodView):
    def dispatch_request(self, **kwargs):
        if not current_user.is_staff:
            abort(403)
        return super().dispatch_request(**kwargs)


class Rota(Staff):
    def get(self):  # route: privileged
        return "rota"


class Prices(Resource):
    method_decorators = {"put": [login_required]}

    def get(self):  # route: anonymous
        return []

    def put(self):  # route: user
        return []


app.add_url_rule("/inbox", view_func=Inbox.as_view("inbox"))
app.add_url_rule("/rota", view_func=Rota.as_view("rota"))
api.add_resource(Prices, "/prices")

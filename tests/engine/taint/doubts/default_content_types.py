# ruff: noqa
"""A handler's class may set the content type before each request."""

from tornado.web import RequestHandler


class Api(RequestHandler):
    def set_default_headers(self):
        self.set_header("Content-Type", "application/json")


class Data(Api):
    def get(self):
        self.write(self.get_argument("q"))

    def post(self):
        self.set_header("Content-Type", "text/html")
        self.write(self.get_argument("q"))  # proven: xss


class Page(Api):
    def set_default_headers(self):
        self.set_header("Content-Type", "text/html")

    def get(self):
        self.write(self.get_argument("q"))  # proven: xss


class Negotiated(RequestHandler):
    def prepare(self):
        self.set_header("Content-Type", self.chosen_type())

    def get(self):
        self.write(self.get_argument("q"))  # heuristic: xss content type


class SometimesData(RequestHandler):
    def prepare(self):
        if self.wants_json:
            self.set_header("Content-Type", "application/json")

    def get(self):
        self.write(self.get_argument("q"))  # heuristic: xss content type

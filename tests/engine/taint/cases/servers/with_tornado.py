import os
import tornado.escape, tornado.web
from tornado import gen, httpclient


class Base(tornado.web.RequestHandler):
    def prepare(self):
        self.json = tornado.escape.json_decode(self.request.body)

    def argument(self, name):
        return self.get_argument(name, "")


class Page(Base):
    @gen.coroutine
    def get(self, number, name):
        os.system(number)
        os.system(name)  # claim: command_injection
        os.system(self.json["a"])  # claim: command_injection
        self.write({"a": name})
        self.write("<p>" + self.argument("a"))  # claim: xss
        yield httpclient.AsyncHTTPClient().fetch(name)  # claim: ssrf
        self.render("tornado.html", name=name)


class Api(Base):
    def post(self):
        self.set_header("Content-Type", "application/json")
        self.write(tornado.escape.json_encode({"a": self.argument("a")}))

    def put(self):
        self.set_header("Content-Type", "text/plain")
        self.write(self.argument("a"))


application = tornado.web.Application([(r"/(\d+)/(.*)", Page), (r"/api", Api)])

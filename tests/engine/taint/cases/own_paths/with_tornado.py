import tornado.web


class AnyPath(tornado.web.RequestHandler):
    def get(self):
        self.redirect(self.request.full_url() + "/")
        self.redirect("/" + self.request.path.strip("/"))
        self.redirect(self.request.path.rstrip("/"))  # claim: open_redirect


class BelowAFolder(tornado.web.RequestHandler):
    def get(self, name):
        self.redirect(self.request.path + "/")


class Unrouted(tornado.web.RequestHandler):
    def get(self):
        self.redirect(self.request.uri)  # claim: open_redirect


tornado.web.Application([(r"/users/(.*)", BelowAFolder), (r".*/", AnyPath)])

from tornado import web


class Home(web.RequestHandler):
    def get(self): ...


class User(Home):
    @web.authenticated
    def post(self, name): ...  # layers: wrapper:web.authenticated


handlers = [("/home", Home), (r"/users/([^/]+)", User, {})]

from tornado import web


class Base(web.RequestHandler):
    def get_current_user(self):
        return self.get_signed_cookie("user")


class Home(Base):
    def get(self):  # route: anonymous
        self.write("home")

    @web.authenticated
    def post(self):  # route: user
        self.write("thanks")


class Members(Base):
    def prepare(self):
        if not self.current_user:
            self.redirect("/login")
            return


class Lounge(Members):
    def get(self):  # route: user
        self.write("lounge")


class Console(Members):
    def get(self):  # route: privileged
        if not self.current_user.admin:
            raise web.HTTPError(403)
        self.write("console")


application = web.Application([("/", Home), ("/lounge", Lounge), ("/console", Console)])

import cherrypy


def application(environ, start_response):
    start_response("200 OK", [("Content-Type", "text/html")])
    yield environ["QUERY_STRING"].encode()  # claim: xss


def as_text(environ, start_response):
    start_response("200 OK", [("Content-Type", "text/plain")])
    yield environ["QUERY_STRING"].encode()


@cherrypy.expose
def streamed(name):
    yield "<p>" + name  # claim: xss

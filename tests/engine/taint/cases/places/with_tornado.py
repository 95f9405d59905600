# ruff: noqa
"""Tornado matches a route before it decodes it, so `%2F` gets through a segment."""

import tornado.web


class Segment(tornado.web.RequestHandler):
    def get(self, name):
        open("/srv/" + name)  # claim: path_traversal


class Word(tornado.web.RequestHandler):
    def get(self, name):
        open("/srv/" + name)


tornado.web.Application([(r"/a/([^/]+)", Segment), (r"/b/(\w+)", Word)])

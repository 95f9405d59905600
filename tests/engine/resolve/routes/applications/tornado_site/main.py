import pages
from tornado import web, websocket


def joined(*pieces):
    stripped = [piece.strip("/") for piece in pieces]
    return "/" + "/".join(piece for piece in stripped if piece)


def prefixed(prefix, table):
    for number, row in enumerate(table):
        table[number] = (joined(prefix, row[0]), *row[1:])
    return table


class Live(websocket.WebSocketHandler):
    def open(self): ...
    def on_message(self, message): ...


class Missing(web.RequestHandler):
    def prepare(self): ...


class Site(web.Application):
    def __init__(self, prefix):
        table = []
        for module in (pages,):
            table.extend(module.handlers)
        table.append((r"/live", Live))
        super().__init__(
            [*prefixed(prefix, table), web.url(r"^/named$", pages.Home, name="named")], debug=False
        )


app = Site("/hub/")
app.add_handlers(r".*", [(r"/old", web.RedirectHandler, {"url": "/"}), (r"/(.*)", Missing)])
served = [app, web.Application([("/plain", pages.User)])]

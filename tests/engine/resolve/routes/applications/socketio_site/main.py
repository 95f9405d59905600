import socketio
from flask_socketio import Namespace, SocketIO

flask_server = SocketIO()
server = socketio.AsyncServer()


@flask_server.on("join", namespace="/chat")
def on_join(data): ...


@flask_server.event
def leave(data): ...


def typing(data): ...


class Admin(Namespace):
    def on_kick(self, data): ...
    def helper(self): ...


@server.event
async def connect(sid, environ): ...


@server.on("say", namespace="/rooms")
async def say(sid, data): ...


flask_server.on_event("typing", typing, namespace="/chat")
flask_server.on_namespace(Admin("/admin"))
server.on("shout", typing)
flask_server.init_app(__import__("flask").Flask(__name__))
served = [flask_server, server]

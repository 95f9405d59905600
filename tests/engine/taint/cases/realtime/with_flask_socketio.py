import os

from flask_socketio import Namespace, SocketIO

events = SocketIO()


def added(data):
    os.system(data)  # claim: command_injection


events.on_event("added", added)


class Chat(Namespace):
    def on_say(self, data):
        os.system(data["a"])  # claim: command_injection


def register(server):
    @server.on("given")
    def given(data):
        os.system(data)  # claim: command_injection

from flask import Flask
from flask_login import current_user
from flask_socketio import SocketIO

socketio = SocketIO(Flask(__name__))


@socketio.on("connect", namespace="/chat")
def connect():  # route: user
    if not current_user.is_authenticated:
        return False
    return None


@socketio.on("say", namespace="/chat")
def say(text):  # route: user
    socketio.emit("said", text)


@socketio.on("clock")
def clock():  # route: anonymous
    socketio.emit("noon")

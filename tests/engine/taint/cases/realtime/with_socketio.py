import os

import socketio

server = socketio.AsyncServer()


@server.event
async def connect(sid, environ, auth):
    os.system(sid + environ["REMOTE_ADDR"])
    os.system(environ["HTTP_X_TOOL"])  # claim: command_injection
    os.system(auth["token"])  # claim: command_injection


async def later(session, data):
    os.system(session)
    os.system(data)  # claim: command_injection


server.on("later", later, namespace="/chat")


class Chat(socketio.AsyncNamespace):
    async def on_say(self, sid, data):
        os.system(data["a"])  # claim: command_injection

    def helper(self, sid, data):
        os.system(data)

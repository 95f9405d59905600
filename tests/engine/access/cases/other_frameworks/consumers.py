from channels.auth import AuthMiddlewareStack
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path
from tornado import web, websocket


class Chat(AsyncWebsocketConsumer):
    async def connect(self):  # route: user
        if self.scope["user"].is_anonymous:
            await self.close()
        else:
            await self.accept()

    async def receive(self, text_data):  # route: user
        await self.send(text_data)


class Ticker(websocket.WebSocketHandler):
    def open(self):  # route: user
        if not self.current_user:
            self.close()

    def on_message(self, message):  # route: user
        self.write_message(message)


channels = ProtocolTypeRouter({"websocket": AuthMiddlewareStack(URLRouter([path("chat", Chat.as_asgi())]))})
tornado = web.Application([("/ticker", Ticker)])

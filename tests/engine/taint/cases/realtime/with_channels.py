import os

from channels.consumer import AsyncConsumer
from channels.generic.http import AsyncHttpConsumer
from channels.generic.websocket import JsonWebsocketConsumer


class Chat(JsonWebsocketConsumer):
    def connect(self):
        os.system(self.scope["user"].username)
        os.system(self.scope["url_route"]["kwargs"]["room"])  # claim: command_injection

    def receive_json(self, content):
        os.system(content["a"])  # claim: command_injection


class Raw(AsyncConsumer):
    async def websocket_receive(self, event):
        os.system(event["text"])  # claim: command_injection

    async def tick(self, event):
        os.system(event["text"])


class Poll(AsyncHttpConsumer):
    async def handle(self, body):
        os.system(body)  # claim: command_injection

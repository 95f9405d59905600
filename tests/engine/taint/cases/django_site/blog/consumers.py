import json, os
from channels.generic.websocket import AsyncWebsocketConsumer


class Chat(AsyncWebsocketConsumer):
    async def receive(self, text_data=None, bytes_data=None):
        os.system(json.loads(text_data)["run"])  # claim: command_injection

from channels.auth import AuthMiddlewareStack
from channels.generic.websocket import AsyncJsonWebsocketConsumer, WebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path


class Chat(WebsocketConsumer):
    def connect(self): ...  # layers: middleware:AuthMiddlewareStack
    def receive(self, text_data): ...


class Feed(AsyncJsonWebsocketConsumer):
    async def receive_json(self, content): ...


patterns = [
    re_path(r"^ws/chat/(?P<room>\w+)/$", Chat.as_asgi()),
    path("ws/feeds/", URLRouter([path("news/", Feed.as_asgi())])),
]
application = ProtocolTypeRouter(
    {"http": get_asgi_application(), "websocket": AuthMiddlewareStack(URLRouter(patterns))}
)

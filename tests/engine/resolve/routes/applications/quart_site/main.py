from quart import Blueprint, Quart

app = Quart(__name__)
live = Blueprint("live", __name__, url_prefix="/live")


@live.before_websocket
async def admit(): ...


@live.websocket("/feed")
async def feed(): ...  # layers: hook:admit


@live.post("/feed")
async def publish(): ...  # layers:


app.register_blueprint(live)
served = [app]

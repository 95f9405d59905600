import bottle
from bottle import Bottle, get

app, admin = Bottle(), Bottle()


def checked(view):
    return view


@admin.hook("before_request")
def staff(): ...


@admin.hook("after_request")
def headers(): ...


@app.route(["/", "/index"], method=["GET", "POST"], name="front")
def index(): ...


@admin.delete("/users/<name>", apply=[checked])
def remove(name): ...  # layers: hook:staff wrapper:checked


@get("/default")
def by_default(): ...  # layers:


@bottle.post("/default")
def posted(): ...


app.mount("/admin/", admin)
served = [app, bottle.default_app()]

from aiohttp import web

routes = web.RouteTableDef()


@web.middleware
async def errors(request, handler): ...


@web.middleware
async def staff(request, handler): ...


@routes.get("/", name="index")
async def index(request): ...  # layers: middleware:errors


@routes.route("PATCH", "/items/{key}")
async def change(request): ...


@routes.view("/basket")
class Basket(web.View):
    async def get(self): ...
    async def delete(self): ...


async def upload(request): ...
async def anything(request): ...
async def wipe(request): ...  # layers: middleware:errors middleware:staff


def add_routes(app):
    app.router.add_post("/upload", upload)
    app.router.add_route("*", "/anything", anything)
    app.add_routes([web.put("/upload/{name}", upload), web.view("/cart", Basket)])
    app.router.add_resource("/resource").add_route("POST", upload)


def make_admin():
    admin = web.Application()
    admin.middlewares.append(staff)
    admin.router.add_delete("/all", wipe)
    return admin


app = web.Application(middlewares=[errors])
app.add_routes(routes)
add_routes(app)
app.add_subapp("/admin/", make_admin())
served = [app]

from aiohttp import web


@web.middleware
async def gate(request, handler):
    if request.path.startswith("/open") or request.headers.get("Authorization") == request.app["key"]:
        return await handler(request)
    raise web.HTTPUnauthorized


async def news(request):  # route: anonymous
    return web.Response()


async def stock(request):  # route: user
    return web.Response()


app = web.Application(middlewares=[gate])
app.add_routes([web.get("/open/news", news), web.get("/stock", stock)])

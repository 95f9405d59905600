import os
import aiohttp
from aiohttp import web
routes = web.RouteTableDef()


class Site:
    def __init__(self, pool):
        self.pool = pool

    async def show(self, request):
        data = await request.post()
        async with self.pool.acquire() as connection, connection.cursor() as cursor:
            await cursor.execute("SELECT %(a)s" % {"a": data["a"]})  # claim: sql_injection
        async with aiohttp.ClientSession() as session:
            async with session.get(request.rel_url.query["u"]) as answer:  # claim: ssrf
                await answer.text()
        reader = await request.multipart()
        field = await reader.next()
        open(field.filename)  # claim: path_traversal
        return web.Response(text=f"<p>{data['a']}", content_type="text/html")  # claim: xss


async def talk(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        os.system(message.data)  # claim: command_injection
    raise web.HTTPFound(location=request.query["next"])  # claim: open_redirect

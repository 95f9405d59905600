import os

import search_pb2_grpc
import shop_pb2_grpc

from . import absent_pb2_grpc


class Shop(shop_pb2_grpc.ShopServicer):
    def Order(self, request, context):
        os.system(request.item.name)  # claim: command_injection
        os.system(context.peer())
        os.system(dict(context.invocation_metadata())["tool"])  # claim: command_injection

    def helper(self, name, other):
        os.system(name)

    def refuse(self, context):
        os.system(context.reason)


class Search(search_pb2_grpc.SearchServicer):
    async def Find(self, queries, context):
        async for query in queries:
            os.system(query.text)  # claim: command_injection


class Absent(absent_pb2_grpc.AbsentServicer):
    def run(self, request, _):
        os.system(request.text)  # claim: command_injection

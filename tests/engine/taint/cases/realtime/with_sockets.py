import asyncio, functools, multiprocessing, os, pickle, socket, threading

from websockets.asyncio.server import serve


def talk(connection):
    pickle.loads(connection.recv(4096))  # claim: unsafe_deserialization


def listen():
    with socket.create_server(("", 9000)) as server:
        connection, address = server.accept()
        threading.Thread(target=talk, args=(connection,)).start()


class Datagrams:
    def __init__(self):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def wait(self):
        data, address = self.socket.recvfrom(512)
        os.system(data)  # claim: command_injection


def between_processes():
    ours, theirs = multiprocessing.Pipe()
    pickle.loads(ours.recv())


async def client(reader, writer):
    os.system(await reader.readline())  # claim: command_injection


class Echo(asyncio.Protocol):
    def data_received(self, data):
        os.system(data)  # claim: command_injection


async def feed(settings, connection):
    os.system(settings.recv())
    async for message in connection:
        os.system(message)  # claim: command_injection


async def main(settings):
    await asyncio.start_server(client, "", 9001)
    await serve(functools.partial(feed, settings), "", 9002)

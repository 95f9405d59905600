import cgi, json, os, socketserver
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlparse
from wsgiref.simple_server import make_server


class Handler(BaseHTTPRequestHandler):
    def answer(self, text):
        self.wfile.write(text.encode())  # claim: xss

    def do_GET(self):
        query = {key: values[0] for key, values in parse_qs(urlparse(self.path).query).items()}
        self.answer(f"<p>{query['a']}")

    def do_POST(self):
        data = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        os.system(data["a"])  # claim: command_injection
        self.send_header("Content-Type", "application/json")
        self.wfile.write(json.dumps(data).encode())


class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        os.system(self.rfile.readline())  # claim: command_injection
        os.system(self.request.recv(99))  # claim: command_injection


def application(environ, start_response):
    os.system(parse_qs(environ["QUERY_STRING"])["a"][0])  # claim: command_injection
    return [b"ok"]


make_server("", 80, application)

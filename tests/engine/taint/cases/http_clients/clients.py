import socket
import urllib.request

import aiohttp_retry
import cloudscraper
import curl_cffi
import niquests
import pycurl
import treq
import urllib3
import websockets
from curl_cffi import requests as curl_requests
from flask import request
from requests_cache import CachedSession
from requests_oauthlib import OAuth2Session
from twisted.web.client import Agent


def wrappers():
    url = request.args["url"]
    CachedSession("pages").get(url)  # claim: ssrf
    cloudscraper.create_scraper().post(url)  # claim: ssrf
    curl_requests.get(url, impersonate="chrome")  # claim: ssrf
    curl_cffi.AsyncSession().request("GET", url)  # claim: ssrf
    niquests.get(url)  # claim: ssrf
    niquests.aget(url)  # claim: ssrf
    treq.get(url)  # claim: ssrf
    aiohttp_retry.RetryClient().get(url)  # claim: ssrf
    OAuth2Session("id").get(url)  # claim: ssrf
    OAuth2Session("id").fetch_token(token_url=url)  # claim: ssrf
    OAuth2Session("id").fetch_token("https://id.example/token", code=url)
    CachedSession("pages").get("https://shop.example/find", params={"q": url})
    niquests.get("https://shop.example/items/" + url)
    treq.post("https://shop.example/items", url)


def lower_layers(reactor):
    url = request.args["url"]
    urllib3.ProxyManager("http://proxy.example").request("GET", url)  # claim: ssrf
    urllib3.PoolManager().request(url, "https://shop.example/")
    urllib3.HTTPSConnectionPool(url)  # claim: ssrf
    urllib3.HTTPSConnectionPool("shop.example").request("GET", url)
    urllib.request.build_opener().open(fullurl=url)  # claim: ssrf
    urllib.request.urlretrieve("https://shop.example/logo.png", "/srv/" + url)  # claim: path_traversal
    Agent(reactor).request(b"GET", url.encode())  # claim: ssrf
    websockets.connect(url)  # claim: ssrf
    socket.create_connection((url, 80))  # claim: ssrf


class Download:
    def __init__(self):
        self.handle = pycurl.Curl()

    def load(self, url, body):
        self.handle.setopt(pycurl.URL, url)  # claim: ssrf
        self.handle.setopt(pycurl.POSTFIELDS, body)
        self.handle.perform()


def options_of_curl(given):
    url = request.args["url"]
    Download().load(url, request.data)
    handle = pycurl.Curl()
    handle.setopt(handle.URL, url)  # claim: ssrf
    handle.setopt(pycurl.PROXY, url)  # claim: ssrf
    handle.url = url  # claim: ssrf
    handle.setopt(handle.USERAGENT, url)
    handle.setopt(pycurl.URL, "https://shop.example/find?q=" + url)
    given.setopt(pycurl.URL, url)  # claim: ssrf
    given.setopt(pycurl.REFERER, url)

import html
import io
import os

import feedparser
import fsspec
import pandas
import pdfkit
import smart_open
import weasyprint
import yt_dlp
from flask import request
from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright
from selenium import webdriver


def browsers():
    url = request.args["url"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch().new_context().new_page()
        page.goto(url)  # claim: ssrf
        page.goto("https://shop.example/print/" + url)
        page.request.get(url)  # claim: ssrf
        page.evaluate(f"show('{url}')")  # claim: code_injection
        page.evaluate("name => show(name)", url)
        page.fill("#search", url)
        page.screenshot(path=f"/srv/shots/{url}.png")  # claim: path_traversal
    driver = webdriver.Firefox()
    driver.get(url)  # claim: ssrf
    driver.execute_script("show(arguments[0])", url)


async def the_same_without_blocking():
    async with async_playwright() as playwright:
        browser = await playwright.firefox.launch()
        page = await browser.new_page()
        await page.goto(request.args["url"])  # claim: ssrf


def renderers(only_local_files):
    given = request.args["given"]
    weasyprint.HTML(given)  # claim: ssrf
    weasyprint.HTML(url=given)  # claim: ssrf
    weasyprint.HTML(filename="/srv/pages/" + given)  # claim: path_traversal
    weasyprint.HTML(string=f"<h1>{given}</h1>")  # claim: xss
    weasyprint.HTML(string=f"<h1>{html.escape(given)}</h1>")
    weasyprint.HTML(string=f"<h1>{given}</h1>", url_fetcher=only_local_files)
    pdfkit.from_url(given, False)  # claim: ssrf
    pdfkit.from_string(given)  # claim: xss
    pdfkit.from_string("<h1>Receipt</h1>", f"/srv/{given}.pdf")  # claim: path_traversal


def downloaders():
    url = request.args["url"]
    with yt_dlp.YoutubeDL({"quiet": True}) as videos:
        videos.download([url])  # claim: ssrf
        videos.extract_info("https://videos.example/watch?v=" + url)
    yt_dlp.YoutubeDL({"outtmpl": f"/srv/{url}.mp4"})  # claim: path_traversal
    yt_dlp.YoutubeDL({"format": url})
    feedparser.parse(url)  # claim: ssrf
    feedparser.parse(io.BytesIO(request.data))


def addresses_or_files():
    given = request.args["given"]
    smart_open.open(given)  # claim: ssrf
    smart_open.open(f"https://{given}/list.txt")  # claim: ssrf
    smart_open.open(f"s3://reports/{given}")
    fsspec.open(os.path.join("/srv", given))  # claim: path_traversal
    fsspec.open(f"reports/{given}")  # claim: path_traversal
    pandas.read_csv(given.strip())  # claim: ssrf
    pandas.read_csv(f"https://{given}/prices.csv")  # claim: ssrf
    pandas.read_csv(f"https://shop.example/{given}.csv")
    pandas.read_csv(request.files["prices"])
    pandas.read_csv(io.StringIO(given))
    pandas.read_html(f"<table><td>{given}</td></table>")

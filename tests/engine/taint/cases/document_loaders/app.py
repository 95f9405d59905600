from fastapi import FastAPI
from langchain.document_loaders import PyPDFLoader
from langchain_community.document_loaders import GitLoader, RecursiveUrlLoader, TextLoader, WikipediaLoader
from langchain_community.document_loaders.web_base import WebBaseLoader
from langchain_community.utilities import SQLDatabase
from langchain_community.vectorstores import FAISS
from langchain_experimental.utilities import PythonREPL
from llama_index.core import SimpleDirectoryReader
from llama_index.readers.web import SimpleWebPageReader

app = FastAPI()


@app.get("/pages")
def pages(url: str):
    WebBaseLoader(url).load()  # claim: ssrf
    WebBaseLoader(web_paths=[url]).load()  # claim: ssrf
    WebBaseLoader("https://docs.example/" + url).load()
    RecursiveUrlLoader(url=url)  # claim: ssrf
    GitLoader("/srv/clone", clone_url=url)  # claim: ssrf
    SimpleWebPageReader().load_data([url])  # claim: ssrf
    WikipediaLoader(query=url)


@app.get("/files")
def files(name: str, number: int):
    TextLoader("/srv/notes/" + name)  # claim: path_traversal
    TextLoader("/srv/notes/all.txt", encoding=name)
    PyPDFLoader(f"/srv/books/{name}.pdf")  # claim: path_traversal
    PyPDFLoader(f"/srv/books/{number}.pdf")
    SimpleDirectoryReader(input_files=[name])  # claim: path_traversal
    FAISS.load_local(name, None, allow_dangerous_deserialization=True)  # claim: unsafe_deserialization


@app.get("/tools")
def tools(text: str):
    database = SQLDatabase.from_uri("sqlite:///shop.db")
    database.run(text)  # claim: sql_injection
    database.run("SELECT * FROM item WHERE name = :name", parameters={"name": text})
    PythonREPL().run(text)  # claim: code_injection

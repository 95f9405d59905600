import json
import os
import pickle
import shutil
import tarfile
import tempfile
import uuid
from pathlib import Path

import gradio
import yaml
from fastapi import FastAPI, UploadFile
from flask import Flask, request
from lxml import etree

app, api = Flask(__name__), FastAPI()
DATA = "/srv/data"


def read_model(path):
    with open(path, "rb") as file:
        return pickle.load(file)  # claim: unsafe_deserialization


@app.post("/models")
def passed_on():
    path = f"/tmp/{uuid.uuid4()}"
    request.files["model"].save(path)
    read_model(path)
    etree.parse(path)  # claim: xxe
    tarfile.open(path).extractall("/srv/models")  # claim: path_traversal
    # The path itself is ours.
    os.system("touch " + path)
    os.remove(path)
    return "ok"


@app.post("/plans")
def saved_in_a_folder():
    request.files["plan"].save(os.path.join(DATA, "plans", uuid.uuid4().hex))
    return "ok"


def read_later(name):
    with open(os.path.join(DATA, "plans", name)) as file:
        os.system(json.load(file)["line"])  # claim: command_injection
    exec((Path(DATA) / "plans" / name).read_text())  # claim: code_injection
    exec((Path(DATA) / "scripts" / name).read_text())


@api.post("/settings")
def through_a_temporary_file(upload: UploadFile):
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(upload.file, copy)
        yaml.unsafe_load(open(copy.name))  # claim: unsafe_deserialization

def load_weights(file):
    with open(file.name, "rb") as weights:
        return str(pickle.load(weights))  # claim: unsafe_deserialization


gradio.Interface(load_weights, gradio.File(), "text")

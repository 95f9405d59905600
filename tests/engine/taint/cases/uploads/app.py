"""Uploads whose extension the sender chooses, and those where the application does."""

import os
import re
import shutil
import uuid
from pathlib import Path

from django.core.files.storage import default_storage
from fastapi import FastAPI, UploadFile
from flask import abort, current_app, request
from werkzeug.utils import secure_filename

api = FastAPI()
PICTURES = {"png", "jpg"}


def chosen():
    upload = request.files["a"]
    name = secure_filename(upload.filename)
    upload.save(os.path.join(current_app.static_folder, name))  # claim: unrestricted_upload
    upload.save(f"/srv/{uuid.uuid4()}{os.path.splitext(name)[1]}")  # claim: unrestricted_upload
    upload.save(os.path.join("static", upload.filename))  # claim: path_traversal
    if upload.content_type in ("image/png", "image/jpeg"):
        upload.save("static/" + name)  # claim: unrestricted_upload
    if name.rsplit(".", 1)[-1] not in ("php", "exe"):
        upload.save("static/" + name)  # claim: unrestricted_upload


def fixed():
    upload = request.files["a"]
    upload.save(f"static/{secure_filename(upload.filename)}.png")
    upload.save(f"static/{uuid.uuid4()}")
    open("static/" + secure_filename(upload.filename), "rb")
    open("static/" + secure_filename(request.args["report"]), "w")


def is_picture(name):
    return "." in name and name.rsplit(".", 1)[1].lower() in PICTURES


def allowed():
    upload = request.files["a"]
    if is_picture(upload.filename):
        upload.save("static/" + secure_filename(upload.filename))
    name = secure_filename(upload.filename)
    if Path(name).suffix == ".png":
        upload.save("static/" + name)
    if re.search(r"\.(png|jpe?g)$", name):
        upload.save("static/" + name)
    stem, extension = os.path.splitext(name)
    if extension.lower() not in current_app.config["EXTENSIONS"]:
        abort(400)
    upload.save("static/" + name)
    upload.save(f"static/{stem}{extension}")


def in_django(request):
    upload = request.FILES["a"]
    default_storage.save(upload.name, upload)  # claim: unrestricted_upload


@api.post("/a")
def in_fastapi(upload: UploadFile):
    with open(Path("public") / Path(upload.filename).name, "wb") as copy:  # claim: unrestricted_upload
        shutil.copyfileobj(upload.file, copy)

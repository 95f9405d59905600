import io
import logging
import os
import shutil
from pathlib import Path

import aiofiles.os
import anyio
import numpy
import openpyxl
import pandas
import paramiko
import torch
from django.core.files.storage import FileSystemStorage, default_storage
from django.views.static import serve
from flask import request
from PIL import Image
from werkzeug.utils import secure_filename


def standard_library():
    name = request.args["name"]
    os.renames("/srv/new", "/srv/" + name)  # claim: path_traversal
    os.readlink("/srv/" + name)  # claim: path_traversal
    shutil.chown("/srv/" + name, "shop")  # claim: path_traversal
    shutil.chown("/srv/report", name)
    Path("/srv").glob(name + "*.txt")  # claim: path_traversal
    logging.FileHandler(f"/var/log/{name}.log")  # claim: path_traversal


def a_base_name_can_be_two_dots():
    name = os.path.basename(request.args["name"])
    shutil.rmtree(os.path.join("/srv/work", name))  # claim: path_traversal
    shutil.rmtree(os.path.join("/srv/work", secure_filename(name)))
    shutil.rmtree(f"/srv/work/job-{name}")
    os.remove(os.path.join("/srv/work", name))


async def without_blocking():
    name = request.args["name"]
    await aiofiles.os.remove("/srv/" + name)  # claim: path_traversal
    await anyio.open_file("/srv/" + name)  # claim: path_traversal
    await (anyio.Path("/srv") / name).unlink()  # claim: path_traversal
    await anyio.Path("/srv/last.txt").write_text(name)
    path = await (anyio.Path("/srv") / name).resolve()
    if path.is_relative_to("/srv"):
        await path.unlink()


def with_django(incoming):
    name = request.args["name"]
    FileSystemStorage(location="/srv/" + name)  # claim: path_traversal
    default_storage.open(name)  # claim: path_traversal
    default_storage.save(name, io.BytesIO(b""))
    serve(incoming, name, document_root="/srv")
    serve(incoming, "index.html", document_root=name)  # claim: path_traversal


def on_another_machine():
    files = paramiko.SSHClient().open_sftp()
    files.get("/srv/" + request.args["name"], "/tmp/copy")  # claim: path_traversal
    files.putfo(request.files["report"], "/srv/report")


def data(frame):
    name = request.args["name"]
    Image.open(name.strip())  # claim: path_traversal
    numpy.loadtxt(f"/srv/{name}.txt")  # claim: path_traversal
    numpy.load(f"/srv/{name}.npy")  # claim: path_traversal
    numpy.save(name, [1])  # claim: path_traversal
    numpy.save("/srv/last.npy", [name])
    torch.save({}, f"/srv/{name}.pt")  # claim: path_traversal
    pandas.read_parquet(os.path.join("/srv", name))  # claim: path_traversal
    pandas.read_json(f"data/{name}.json")  # claim: path_traversal
    frame.to_csv(f"/srv/{name}.csv")  # claim: path_traversal
    frame.to_csv(f"/srv/{secure_filename(name)}.csv")
    frame.to_csv("/srv/last.csv", sep=name)
    openpyxl.Workbook().save(f"{name}.xlsx")  # claim: path_traversal
    Image.new("RGB", (1, 1)).save(f"/srv/{name}.png")  # claim: path_traversal


def uploads():
    picture = Image.open(request.files["picture"])
    picture.save(io.BytesIO(), "PNG")
    table = pandas.read_excel(request.files["table"])
    table.to_csv(f"/srv/{request.args['name']}.csv")  # claim: path_traversal

import os
import shutil
import tarfile
import zipfile

import patoolib
import py7zr
import rarfile
from flask import request


def members():
    upload = request.files["archive"]
    tarfile.TarFile.open(fileobj=upload).extractall("/srv/in")  # claim: path_traversal
    tarfile.open(fileobj=upload).extractall("/srv/in", filter="data")
    zipfile.ZipFile(upload).extractall("/srv/in")
    py7zr.SevenZipFile(upload).extractall("/srv/in")
    for name in rarfile.RarFile(upload).namelist():
        open(os.path.join("/srv/in", name), "wb")  # claim: path_traversal
    for name in py7zr.SevenZipFile(upload).getnames():
        open(os.path.join("/srv/in", name), "wb")  # claim: path_traversal


def folders():
    name = request.args["name"]
    archive = zipfile.ZipFile("/srv/themes.zip")
    archive.extract(name, "/srv/themes")
    archive.extract("style.css", "/srv/" + name)  # claim: path_traversal
    rarfile.RarFile("/srv/themes.rar").extractall("/srv/" + name)  # claim: path_traversal
    patoolib.extract_archive("/srv/themes.7z", outdir="/srv/" + name)  # claim: path_traversal
    shutil.unpack_archive("/srv/themes.zip", "/srv/" + name)  # claim: path_traversal


def packing():
    name = request.args["name"]
    with zipfile.ZipFile("/srv/export.zip", "w") as archive:
        archive.write("/srv/reports/" + name)  # claim: path_traversal
        archive.write("/srv/reports/all.csv", arcname=name)
        archive.writestr("note.txt", name)
    tarfile.open("/srv/export.tar", "w").add(name)  # claim: path_traversal
    shutil.make_archive("/srv/export", "zip", root_dir=name)  # claim: path_traversal
    py7zr.SevenZipFile(f"/srv/{name}.7z", "w")  # claim: path_traversal

import os

import git
import pygit2
from dulwich import porcelain
from dulwich.repo import Repo as DulwichRepo
from flask import request
from git.repo.base import Repo
from werkzeug.utils import secure_filename


def folders():
    name = request.args["name"]
    git.Repo(name)  # claim: path_traversal
    Repo.init(os.path.join("/srv/git", name))  # claim: path_traversal
    git.Repo(os.path.join("/srv/git", secure_filename(name)))
    git.Repo.clone_from("https://git.example/shop.git", "/srv/git/" + name)  # claim: path_traversal
    pygit2.Repository(name)  # claim: path_traversal
    DulwichRepo(name)  # claim: path_traversal
    porcelain.status(name)  # claim: path_traversal
    porcelain.commit("/srv/git/shop", message=name)
    repository = git.Repo("/srv/git/shop")
    repository.index.add([name])  # claim: path_traversal
    repository.index.commit(name)


def remotes():
    url = request.args["url"]
    repository = git.Repo.clone_from(url, "/srv/git/copy")  # claim: ssrf
    git.Repo.clone_from(f"https://git.example/{url}.git", "/srv/git/copy")
    git.Repo.clone_from(f"git@git.example:{url}.git", "/srv/git/copy")
    repository.create_remote("mirror", url)  # claim: ssrf
    repository.remotes.origin.set_url(url)  # claim: ssrf
    pygit2.clone_repository(url, "/srv/git/copy").remotes.create("mirror", "https://git.example/a")  # claim: ssrf
    porcelain.clone(url, "/srv/git/copy")  # claim: ssrf
    porcelain.push("/srv/git/copy", remote_location=url)  # claim: ssrf


def commands():
    git.Repo("/srv/git/shop").git.execute([request.args["program"], "status"])  # claim: command_injection

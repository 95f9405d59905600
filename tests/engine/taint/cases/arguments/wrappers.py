"""Libraries that build the command."""

import git
import sh
from flask import request
from plumbum import local
from plumbum.cmd import rsync


def gitpython():
    a, repo = request.args["a"], git.Repo("/srv/site")
    repo.git.diff(a)  # claim: argument_injection
    repo.git.ls_remote(["--heads", a])  # claim: argument_injection
    git.Git("/srv/site").show(a)  # claim: argument_injection
    repo.git.log(**request.args)  # claim: argument_injection
    repo.head.commit.diff(a)  # claim: argument_injection
    list(repo.iter_commits(a))  # claim: argument_injection
    repo.git.diff("--", a)
    repo.git.log().startswith(a)
    repo.git.log(author=a)
    repo.git.commit("-m", a)
    repo.iter_commits("main", paths=a)
    repo.index.commit(a)


def of_unknown_type(project):
    project.repo.git.checkout(request.args["a"])  # claim: argument_injection
    project.basket.checkout(request.args["a"])


def others():
    a = request.args["a"]
    sh.git("clone", a)  # claim: argument_injection
    sh.git.clone(a)  # claim: argument_injection
    sh.git.bake("--no-pager").log(a)  # claim: argument_injection
    sh.Command("/opt/tool")(a)  # claim: argument_injection
    sh.Command(a)  # claim: command_injection
    sh.bash("-c", "du " + a)  # claim: command_injection
    local[a]()  # claim: command_injection
    sh.git.clone("--", a)
    sh.curl("-o", a, "https://files.example/a")
    rsync("-a", a, "/srv")  # claim: argument_injection
    local["git"]["clone", a]()  # claim: argument_injection
    local["git"]("clone", a)  # claim: argument_injection
    local["git"]["clone", "--"](a)

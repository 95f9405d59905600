"""Commands that are given as lists of words."""

import asyncio
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlparse

from flask import abort, request


def operands():
    a = request.args["a"]
    subprocess.run(["git", "clone", a])  # claim: argument_injection
    subprocess.run(["/usr/bin/git", "-C", "/srv", "log", "--oneline", a])  # claim: argument_injection
    subprocess.run(["git", "log", a, "--"])  # claim: argument_injection
    subprocess.run(["git", "log", f"{a}..HEAD"])  # claim: argument_injection
    subprocess.run(["git", "log", f"--{a}"])  # claim: argument_injection
    subprocess.run(["curl", "-sSL", a])  # claim: argument_injection
    subprocess.run(["tar", "czf", "all.tgz", a])  # claim: argument_injection
    subprocess.run(["find", "--", a])  # claim: argument_injection
    subprocess.run(["ssh", "-p", "22", a, "uptime"])  # claim: argument_injection
    subprocess.run(["sudo", "-u", "backup", "rsync", "-a", a, "/srv"])  # claim: argument_injection
    subprocess.run([sys.executable, "tool.py", a])  # claim: argument_injection
    os.execlp("wget", "wget", "-q", a)  # claim: argument_injection
    os.execvp("zip", ["zip", "all.zip", a])  # claim: argument_injection


async def one_by_one():
    await asyncio.create_subprocess_exec("git", "fetch", *request.args.getlist("a"))  # claim: argument_injection
    await asyncio.create_subprocess_exec("git", "fetch", "--", *request.args.getlist("a"))


def no_operands():
    a = request.args["a"]
    subprocess.run(["git", "clone", "--", a])
    subprocess.run(["git", "log", "--end-of-options", a])
    subprocess.run(["ls", "-l", "--", a])
    subprocess.run(["git", "commit", "-m", a])
    subprocess.run(["git", "commit", "-am", a])
    subprocess.run(["git", "log", f"--author={a}"])
    subprocess.run(["git", "log", "origin/" + a])
    subprocess.run(["tar", "czf", a, "."])
    subprocess.run(["ffmpeg", "-i", a, "out.mp4"])
    subprocess.run(["ssh", "--", a, "uptime"])
    subprocess.run(["git", "log", str(int(a))])
    subprocess.run(["git", "log", a.lstrip("-")])
    subprocess.run(["sh", "-c", 'wc -l < "$1"', "sh", a])


def paths():
    a = request.args["a"]
    subprocess.run(["zip", "all.zip", os.path.abspath(a)])
    subprocess.run(["zip", "all.zip", os.path.join("/srv", a)])
    subprocess.run(["zip", "all.zip", Path("/srv") / a])
    subprocess.run(["zip", "all.zip", str(Path("/srv") / a)])
    subprocess.run(["zip", "all.zip", os.path.basename(a)])  # claim: argument_injection


def tested():
    a = request.args["a"]
    if not a.startswith("-"):
        subprocess.run(["git", "log", a])
        subprocess.run(f"git log {a}".split())  # claim: argument_injection
    if a[0] != "-":
        subprocess.run(["git", "log", a])
    if a[1] != "-":
        subprocess.run(["git", "log", a])  # claim: argument_injection
    if a.startswith(("https://", "ssh://")):
        subprocess.run(["git", "clone", a])
    if urlparse(a).scheme in ("http", "https"):
        subprocess.run(["git", "clone", a])
    if re.fullmatch(r"\w[\w./-]*", a):
        subprocess.run(["git", "log", a])
    if re.fullmatch(r"(?!-)[\w./-]+", a):
        subprocess.run(["git", "log", a])
    if re.fullmatch(r"[\w./=-]+", a):
        subprocess.run(["git", "log", a])  # claim: argument_injection
    if not a.startswith("--"):
        subprocess.run(["git", "log", a])  # heuristic: argument_injection


def refuse_option(word):
    if word.startswith("-"):
        abort(400)


def git(*words):
    subprocess.run(["git", *words])  # claim: argument_injection


def careful_git(*words):
    subprocess.run(["git", *words])


def through_helpers():
    a, b = request.args["a"], request.args["b"]
    git("show", a)
    refuse_option(b)
    careful_git("show", b)
    careful_git("log", "--", a)


def built_in_steps():
    command = ["git", "clone"]
    if request.args.get("branch"):
        command += ["--branch", request.args["branch"]]
    if request.args.get("name"):
        command.append("--origin")
        command.append(request.args["name"])
    command.append("https://git.example/a")
    subprocess.run(command)
    command = ["git", "clone"]
    if request.args.get("shallow"):
        command.extend(["--depth", "1"])
    command.append(request.args["url"])
    subprocess.run(command)  # claim: argument_injection


def split_lines():
    a = request.args["a"]
    subprocess.run(shlex.split(f"git log --author={a}"))  # claim: argument_injection
    subprocess.run(shlex.split(f"git log --author={shlex.quote(a)}"))
    subprocess.run(shlex.split(f"git log -- {a}"))


def local_input():
    subprocess.run(["git", "log", sys.argv[1]])

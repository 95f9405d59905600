import shlex

import anyio
import asyncssh
import docker
import plumbum
import sh
import trio
from fabric import Connection
from flask import request
from gevent import subprocess
from invoke import Context
from pexpect import pxssh
from twisted.internet import reactor, utils


async def without_blocking():
    name = request.args["name"]
    await anyio.run_process("du " + name)  # claim: command_injection
    await anyio.run_process("du -- " + shlex.quote(name))
    await anyio.run_process(["du", "--", name])
    await anyio.open_process(["sh", "-c", "du " + name])  # claim: command_injection
    await trio.run_process("du " + name, shell=True)  # claim: command_injection
    await trio.run_process(["cat"], stdin=name.encode())
    subprocess.call("du " + name, shell=True)  # claim: command_injection


def programs(protocol):
    name = request.args["name"]
    sh.Command(name)  # claim: command_injection
    utils.getProcessOutput(name)  # claim: command_injection
    utils.getProcessOutput("/bin/du", ["--", name])
    utils.getProcessOutput("/bin/sh", ["-c", "du " + name])  # claim: command_injection
    reactor.spawnProcess(protocol, "/bin/du", ["du", "--", name])
    reactor.spawnProcess(protocol, "/bin/sh", ["sh", "-c", name])  # claim: command_injection


async def shells():
    name = request.args["name"]
    Context().sudo("du " + name)  # claim: command_injection
    Connection("build.example").run("du " + name)  # claim: command_injection
    Connection("build.example").run("du -- " + shlex.quote(name))
    plumbum.local.session().run("du " + name)  # claim: command_injection
    pxssh.pxssh().sendline("du " + name)  # claim: command_injection
    async with asyncssh.connect("build.example") as connection:
        await connection.run("du " + name)  # claim: command_injection
        await connection.run("cat", input=name)


def containers():
    name = request.args["name"]
    client = docker.from_env()
    client.containers.run(name)  # claim: command_injection
    client.containers.run("alpine", name)  # claim: command_injection
    client.containers.run("alpine", "du -- " + name)
    client.containers.run("alpine", ["du", "--", name], environment={"NAME": name})
    container = client.containers.get("shop")
    container.exec_run(f"sh -c 'du {name}'")  # claim: command_injection
    container.exec_run(["sh", "-c", "du " + name])  # claim: command_injection
    container.exec_run(["du", "--", name])

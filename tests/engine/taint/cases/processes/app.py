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
    await anyio.run_process("echo " + name)  # claim: command_injection
    await anyio.run_process("echo " + shlex.quote(name))
    await anyio.run_process(["echo", name])
    await anyio.open_process(["sh", "-c", "echo " + name])  # claim: command_injection
    await trio.run_process("echo " + name, shell=True)  # claim: command_injection
    await trio.run_process(["cat"], stdin=name.encode())
    subprocess.call("echo " + name, shell=True)  # claim: command_injection


def programs(protocol):
    name = request.args["name"]
    sh.Command(name)  # claim: command_injection
    utils.getProcessOutput(name)  # claim: command_injection
    utils.getProcessOutput("/bin/echo", [name])
    utils.getProcessOutput("/bin/sh", ["-c", "echo " + name])  # claim: command_injection
    reactor.spawnProcess(protocol, "/bin/echo", ["echo", name])
    reactor.spawnProcess(protocol, "/bin/sh", ["sh", "-c", name])  # claim: command_injection


async def shells():
    name = request.args["name"]
    Context().sudo("echo " + name)  # claim: command_injection
    Connection("build.example").run("echo " + name)  # claim: command_injection
    Connection("build.example").run("echo " + shlex.quote(name))
    plumbum.local.session().run("echo " + name)  # claim: command_injection
    pxssh.pxssh().sendline("echo " + name)  # claim: command_injection
    async with asyncssh.connect("build.example") as connection:
        await connection.run("echo " + name)  # claim: command_injection
        await connection.run("cat", input=name)


def containers():
    name = request.args["name"]
    client = docker.from_env()
    client.containers.run(name)  # claim: command_injection
    client.containers.run("alpine", name)  # claim: command_injection
    client.containers.run("alpine", "echo " + name)
    client.containers.run("alpine", ["echo", name], environment={"NAME": name})
    container = client.containers.get("shop")
    container.exec_run(f"sh -c 'echo {name}'")  # claim: command_injection
    container.exec_run(["sh", "-c", "echo " + name])  # claim: command_injection
    container.exec_run(["echo", name])

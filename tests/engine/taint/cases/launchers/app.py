"""Programs that run another, after options and operands of their own."""

import shlex
import subprocess
import sys

from flask import request


def chosen():
    a = request.args["a"]
    subprocess.run(["timeout", "5", a])  # claim: command_injection
    subprocess.run(["timeout", "-s", "KILL", "--preserve-status", "5", a])  # claim: command_injection
    subprocess.run(["nice", "-n", "10", "ionice", "-c3", a])  # claim: command_injection
    subprocess.run(["env", "-u", "HOME", "LANG=C", a])  # claim: command_injection
    subprocess.run(["/usr/bin/sudo", "-nu", "backup", "--", a])  # claim: command_injection
    subprocess.run(["nohup", "setsid", "stdbuf", "-o", "L", a])  # claim: command_injection
    subprocess.run(["xargs", "-n", "1", a])  # claim: command_injection
    subprocess.run(["chroot", "/jail", a])  # claim: command_injection
    subprocess.run(["taskset", "-c", "0", a])  # claim: command_injection
    subprocess.run(["flock", "-w", "5", "/run/job", a])  # claim: command_injection
    subprocess.run(["docker", "exec", "-it", "-u", "root", "web", a])  # claim: command_injection
    subprocess.run(["docker", "run", "--rm", "-v", "/a:/a", "alpine", a])  # claim: command_injection
    subprocess.run(["kubectl", "exec", "web", "-c", "app", "--", a])  # claim: command_injection
    subprocess.run(["timeout", "5", *request.args.getlist("a")])  # claim: command_injection
    subprocess.run([sys.executable, "-m", a])  # claim: command_injection


def scripts():
    a = request.args["a"]
    subprocess.run(["flock", "/run/job", "-c", "du " + a])  # claim: command_injection
    subprocess.run(["su", "backup", "-c", "du " + a])  # claim: command_injection
    subprocess.run(["docker", "exec", "web", "bash", "-ec", "du " + a])  # claim: command_injection
    subprocess.run(["wsl", "sh", "-c", "du " + a])  # claim: command_injection
    subprocess.run(["python3.12", "-c", a])  # claim: command_injection
    subprocess.run(["cmd.exe", "/C", "dir", a])  # claim: command_injection
    subprocess.run(["powershell", "-NoProfile", "-Command", "dir", a])  # claim: command_injection
    subprocess.run(["ssh", "-i", "key", "backup", "du", "--", a])  # claim: command_injection
    subprocess.run(["ssh", "backup", "du", "--", shlex.quote(a)])


def shell_by_platform(is_windows):
    a = request.args["a"]
    words = []
    if is_windows:
        words.append("cmd.exe")
        words.append("-c")
    else:
        words.append("sh")
        words.append("-c")
    words.append(f"echo {a}")
    subprocess.run(words)  # claim: command_injection
    shell, option = ("cmd.exe", "/c") if is_windows else ("sh", "-c")
    subprocess.run([shell, option, f"echo {a}"])  # claim: command_injection


def only_data():
    a = request.args["a"]
    subprocess.run(["timeout", "5", "du", "--", a])
    subprocess.run(["timeout", "--", a, "du"])
    subprocess.run(["nice", "-n", a, "du"])
    subprocess.run(["sudo", "-u", a, "du"])
    subprocess.run(["env", f"LANG={a}", "du"])
    subprocess.run(["docker", "exec", "-e", a, "web", "du"])
    subprocess.run(["docker", "exec", a, "du"])  # claim: argument_injection

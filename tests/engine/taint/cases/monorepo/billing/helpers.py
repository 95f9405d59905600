import os


def run(value):
    os.system(value)  # claim: command_injection

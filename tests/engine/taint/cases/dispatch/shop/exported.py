import os
from ast import literal_eval as eval

__all__ = ["listed"]


def listed(name):
    os.system("ls " + name)  # claim: command_injection

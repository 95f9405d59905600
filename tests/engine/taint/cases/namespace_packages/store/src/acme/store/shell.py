import os


def from_a_portion(line):
    os.system(line)  # claim: command_injection


def from_outside(line):
    os.system(line)  # claim: command_injection

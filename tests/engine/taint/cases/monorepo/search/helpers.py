import os


def run(value):
    os.system(value)

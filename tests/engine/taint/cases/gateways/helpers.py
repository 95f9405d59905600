import os


def folder_of(variables):
    return "/srv/" + variables["HTTP_REFERER"]


def called_from_out_of_sight(path, environ):
    os.system(path)
    os.system(environ.get("HTTP_DESTINATION"))  # claim: command_injection

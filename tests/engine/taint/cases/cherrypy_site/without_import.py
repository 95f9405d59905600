import os


class Pages:
    def song(self, name):
        os.system(name)  # claim: command_injection

    song.exposed = True


class Resource:
    exposed = True


class Albums(Resource):
    def PUT(self, name):
        os.system(name)  # claim: command_injection


class Drafts(Resource):
    exposed = False

    def PUT(self, name):
        os.system(name)


class Archive:
    def __init__(self, paths):
        self.paths = paths

    def __iter__(self):
        for path in self.paths:
            yield open(path).read()  # claim: path_traversal


def download(names):
    return Archive(names.split(","))


download.exposed = True

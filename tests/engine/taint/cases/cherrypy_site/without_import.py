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

import os


class Unrouted:
    def on_delete(self, req, resp, name):
        os.remove(name)  # claim: path_traversal
        os.system(req.media["a"])  # claim: command_injection

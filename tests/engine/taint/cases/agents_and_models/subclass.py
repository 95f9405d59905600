import os

from replies import Assistant


class Helper(Assistant):
    def ask(self):
        os.system(self.model.invoke("a").content)  # claim: command_injection

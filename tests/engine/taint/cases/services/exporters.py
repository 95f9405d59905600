import abc, os, subprocess
class Exporter(abc.ABC):
    def export(self, name):
        return self.run(self.command(name))
    @abc.abstractmethod
    def command(self, name): ...
    def run(self, command):
        subprocess.call(command, shell=True)  # claim: command_injection
class Pdf(Exporter):
    def command(self, name):
        return f"pdf {name}"
class Text(Exporter):
    def command(self, name):
        return "text"
KINDS = {"pdf": Pdf, "text": Text}
def exporter_for(kind):
    return KINDS[kind]()
class Bus:
    def __init__(self):
        self.listeners = []
    def on(self, function):
        self.listeners.append(function)
    def emit(self, event):
        for listener in self.listeners:
            listener(event)
def audit(event):
    os.system("logger " + event)  # claim: command_injection
bus = Bus()
bus.on(audit)
class Tools:
    def ping(self, host):
        os.system("ping " + host)  # claim: command_injection
    def trace(self, host):
        os.system("trace " + host)  # claim: command_injection

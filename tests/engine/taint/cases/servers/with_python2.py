import cPickle, commands, urllib2
from flask import Flask, request
app = Flask(__name__)


@app.route("/")
def old():
    name = unicode(request.args["a"])
    print "got", name
    try:
        exec name  # claim: code_injection
    except ValueError, error:
        print >>log, error
    commands.getoutput(u"ls %s" % name)  # claim: command_injection
    cPickle.loads(name.decode("base64"))  # claim: unsafe_deserialization
    urllib2.urlopen(urllib2.Request(name))  # claim: ssrf

from flask import Flask
from flask_basicauth import BasicAuth
app = Flask(__name__)
app.config["BASIC_AUTH_FORCE"] = True
BasicAuth(app)
@app.get("/c")
def c():  # route: user
    return "x"

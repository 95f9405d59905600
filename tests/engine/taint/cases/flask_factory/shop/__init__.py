from flask import Flask
from .extensions import db, mongo


def create_app():
    app = Flask(__name__)
    db.init_app(app)
    from .views import bp
    app.register_blueprint(bp, url_prefix="/shop")

    @app.route("/hello/<name>")
    def hello(name):
        return f"<p>{name}</p>"  # claim: xss

    @app.errorhandler(404)
    def missing(error):
        from flask import request
        return "<p>%s</p>" % request.url, 404  # claim: xss
    register(app)
    return app


def register(app):
    @app.route("/again/<name>")
    def again(name):
        return "<p>" + name  # claim: xss

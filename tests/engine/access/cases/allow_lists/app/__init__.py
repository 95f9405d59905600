from flask import Flask, request, session, redirect, url_for
def create_app():
    app = Flask(__name__)
    from .views import bp, auth
    app.register_blueprint(bp)
    app.register_blueprint(auth, url_prefix="/auth")
    @app.before_request
    def req():
        if request.blueprint == "auth" or request.endpoint in {"static", "main.about"}:
            return
        if any(request.path.startswith(p) for p in ("/pub", "/docs")):
            return
        if "user_id" not in session:
            return redirect(url_for("auth.login"))
        if request.path.startswith("/admin") and session.get("role") != "admin":
            return "no", 403
    return app

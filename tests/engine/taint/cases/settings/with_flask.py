"""Configuration classes, items of `app.config` and its `update`."""

import os


class Config:
    SESSION_COOKIE_HTTPONLY = False
    REMEMBER_COOKIE_HTTPONLY = False  # claim: insecure_setting
    SESSION_COOKIE_SAMESITE = None
    LOGIN_DISABLED = os.environ.get("LOGIN_DISABLED") == "1"


class ProductionConfig(Config):
    SESSION_COOKIE_HTTPONLY = True


class DevConfig(Config):
    WTF_CSRF_ENABLED = False
    REMEMBER_COOKIE_HTTPONLY = True


class Checks(Config):
    TESTING = True
    WTF_CSRF_ENABLED = False


BY_STAGE = {
    "development": {"SESSION_COOKIE_SECURE": False},
    "live": {"SESSION_COOKIE_SECURE": False},  # claim: insecure_cookie
    "other": {"SESSION_COOKIE_SECURE": True},
}


def configure(app, options):
    app.config["WTF_CSRF_ENABLED"] = False  # claim: insecure_setting
    app.config.update(
        SECURITY_PASSWORD_HASH="plaintext",  # claim: insecure_setting
        BCRYPT_LOG_ROUNDS=4,  # claim: insecure_setting
        JWT_TOKEN_LOCATION=["headers"],
        JWT_COOKIE_CSRF_PROTECT=False,
    )
    app.jinja_env.autoescape = False  # claim: insecure_setting
    app.config["DEBUG_TB_ENABLED"] = True
    app.config["DEBUG_TB_ENABLED"] = options.toolbar
    if app.testing or options.env == "dev":
        app.config["LOGIN_DISABLED"] = True
    if options.disable_login:
        app.config["LOGIN_DISABLED"] = True  # heuristic: insecure_setting


def configure_for_tests(app):
    app.config["WTF_CSRF_ENABLED"] = False

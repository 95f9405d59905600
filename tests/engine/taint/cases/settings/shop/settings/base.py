import os

ALLOWED_HOSTS = ["*"]
SESSION_COOKIE_HTTPONLY = False  # claim: insecure_setting
CSRF_COOKIE_SECURE = False  # claim: insecure_cookie
CSRF_COOKIE_HTTPONLY = False
SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"
SESSION_SERIALIZER = "django.contrib.sessions.serializers.PickleSerializer"  # claim: insecure_setting
PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.Argon2PasswordHasher",
    "django.contrib.auth.hashers.MD5PasswordHasher",
]
AUTH_PASSWORD_VALIDATORS = []
AUTH_PASSWORD_VALIDATORS.append({"NAME": "shop.passwords.Length"})
CELERY_ACCEPT_CONTENT = ["json", "pickle"]  # claim: insecure_setting
TEMPLATES = [{"OPTIONS": {"autoescape": False}}]  # claim: insecure_setting
MAIL_RENDERER = {"autoescape": False}
REST_FRAMEWORK = {
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"],  # claim: insecure_setting
}

DEBUG = os.environ.get("DEBUG") == "1"
SECURE_CONTENT_TYPE_NOSNIFF = False
if not DEBUG:
    SECURE_CONTENT_TYPE_NOSNIFF = True
if DEBUG:
    X_FRAME_OPTIONS = "ALLOWALL"
else:
    SESSION_COOKIE_SAMESITE = "None"  # claim: insecure_setting
if os.environ.get("STAGE") != "production":
    SESSION_COOKIE_SECURE = False
if os.environ.get("STAGE") in ("dev", "test"):
    DATA_UPLOAD_MAX_MEMORY_SIZE = None

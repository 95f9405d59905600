from .base import *

ALLOWED_HOSTS = ["shop.example"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # claim: insecure_setting

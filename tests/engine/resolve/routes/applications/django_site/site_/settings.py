SECRET_KEY = "for tests"
ROOT_URLCONF = "site_.urls"
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.admin"]
ADMIN_URL = "backstage/"

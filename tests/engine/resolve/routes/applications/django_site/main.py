import os

import django
from django.urls import get_resolver

os.environ["DJANGO_SETTINGS_MODULE"] = "site_.settings"
django.setup()
served = [get_resolver()]

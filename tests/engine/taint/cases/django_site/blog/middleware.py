import os
from django.utils.deprecation import MiddlewareMixin


class Audit:
    def __call__(self, request):
        os.system("logger " + request.META["HTTP_USER_AGENT"])  # claim: command_injection

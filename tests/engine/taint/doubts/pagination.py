# ruff: noqa
"""A page's number chooses among objects. Only what is paged can be input."""

import os

from django.core.paginator import Paginator


def listing(request, jobs, pager):
    number = request.GET["page"]
    os.system(Paginator(jobs, request.GET["size"]).get_page(number)[0])
    os.system(pager.get_page(number)[0])
    os.system(Paginator(request.GET.getlist("job"), 10).page(number)[0])  # proven: command_injection

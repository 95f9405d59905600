from django.core.cache import cache
from django.shortcuts import redirect


def start(request):
    request.session["back"] = request.GET["back"]  # claim: trust_boundary
    cache.set("last page", request.GET["page"], 60)
    return redirect("/sign-in/")


def finish(request):
    return redirect(request.session.pop("back"))  # claim: open_redirect


def resume(request):
    return redirect(cache.get("last page"))  # claim: open_redirect

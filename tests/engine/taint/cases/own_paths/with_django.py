from django.shortcuts import redirect
from django.urls import path


class Slashes:
    def __call__(self, request):
        redirect(request.build_absolute_uri() + "/")
        return redirect(request.get_full_path() + "/")  # claim: open_redirect


def again(request, name):
    return redirect(request.path)


def anything(request, rest):
    return redirect(request.path.lower())  # claim: open_redirect


urlpatterns = [path("<name>/", again), path("<path:rest>", anything)]

from functools import wraps

from django.contrib.auth.decorators import login_required
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.http import require_http_methods, require_POST
from django.views.generic import ListView, UpdateView


def staff_only(view):
    @wraps(view)
    def checked(request):
        return view(request)

    return checked


def inline(request): ...  # methods: ANY
def about(request): ...
def terms(request): ...
def privacy(request): ...
def tag(request, slug): ...  # layers: wrapper:permission_required wrapper:login_required


@login_required
@require_POST
def pay(request): ...  # methods: POST


@require_http_methods(["PUT", "GET"])
def refund(request): ...  # methods: GET PUT


class Base(View):
    def get(self, request): ...  # layers: wrapper:staff_only


class Cart(Base):
    @method_decorator(login_required)
    def delete(self, request): ...  # layers: wrapper:staff_only wrapper:method_decorator


class Anything(View):
    def dispatch(self, request): ...


class Orders(ListView): ...


class EditOrder(UpdateView):
    http_method_names = ("get", "post")

    def post(self, request): ...

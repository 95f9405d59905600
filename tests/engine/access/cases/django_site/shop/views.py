from django.contrib.auth.decorators import login_required, permission_required, user_passes_test
from django.contrib.auth.mixins import LoginRequiredMixin, UserPassesTestMixin
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from shop.models import Order


def report(request):  # route: privileged
    return HttpResponse()


def wrapped(request):  # route: user
    return HttpResponse()


@user_passes_test(lambda user: user.groups.filter(name="auditors").exists())
def tested(request):  # route: privileged
    return HttpResponse()


def own_order(request, pk):
    order = get_object_or_404(Order, pk=pk)
    if order.placed_by != request.user:
        raise PermissionDenied
    return order


@login_required
def show(request, pk):  # route: user
    return render(request, "order.html", {"order": Order.objects.visible_to(request.user).get(pk=pk)})


@login_required
def show_by_helper(request, pk):  # route: user
    return render(request, "order.html", {"order": own_order(request, pk)})


@login_required
def invoice(request, pk):  # route: user
    order = get_object_or_404(Order, pk=pk)  # claim: idor
    return render(request, "invoice.html", {"order": order, "user": request.user})


@login_required
def cancel(request, pk):  # route: user
    order = own_order(request, pk)
    if request.method == "POST":
        order.delete()
    return redirect("/")


@login_required
def drop(request, pk):  # route: user # claim: csrf
    own_order(request, pk).delete()
    return redirect("/")


@csrf_exempt
@require_POST
@login_required
def note(request, pk):  # route: user # claim: csrf
    order = own_order(request, pk)
    order.note = request.POST["note"]
    order.save()
    return redirect("/")


@require_POST
@login_required
def edit(request, pk):  # route: user
    Order.objects.filter(pk=pk, placed_by=request.user).update(**request.POST.dict())  # claim: mass_assignment
    return redirect("/")


class Mixed(LoginRequiredMixin, View):
    def get(self, request):  # route: user
        return HttpResponse()


class LateMixin(View, LoginRequiredMixin):
    def get(self, request):  # route: anonymous # claim: missing_authentication
        return HttpResponse()


@method_decorator(permission_required("shop.change_order"), name="post")
class Decorated(View):
    def get(self, request):  # route: anonymous
        return HttpResponse()

    def post(self, request):  # route: privileged
        return HttpResponse()

    @method_decorator(login_required)
    def put(self, request):  # route: user
        return HttpResponse()


class Asked(UserPassesTestMixin, View):
    def test_func(self):
        return self.request.user.is_superuser

    def get(self, request):  # route: privileged
        return HttpResponse()

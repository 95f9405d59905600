import os, subprocess, json
from django.contrib import messages
from django.db import connection
from django.http import HttpResponse, HttpRequest
from django.shortcuts import render, redirect
from django.template.loader import render_to_string
from django.template import Context, Template
from django.urls import path
from django.utils.decorators import method_decorator
from django.utils.html import escape, strip_tags
from django.utils.safestring import mark_safe
from django.views import View, generic
from django.views.decorators.csrf import csrf_exempt
from django import forms


class Order(forms.Form):
    note = forms.CharField()
    count = forms.IntegerField()


class Ordering(generic.FormView):
    form_class = Order

    def form_valid(self, form):
        os.system(f"a {form.cleaned_data['count']}")
        os.system(form.cleaned_data["note"])  # claim: command_injection


@method_decorator(csrf_exempt, name="dispatch")
class Detail(generic.DetailView):
    template_name = "detail.html"

    def get_object(self):
        os.system(f"a {self.kwargs['pk']} {self.kwargs.get('pk')}")
        os.system(self.kwargs["name"])  # claim: command_injection

    def post(self, request, *args, **kwargs):
        os.system(f"a {kwargs['pk']}")
        messages.error(request, "No " + request.POST["a"])
        return render(request, self.template_name, {"q": request.POST["a"], **self.extra()})

    def extra(self):
        return {"agent": self.request.headers["User-Agent"]}


@csrf_exempt
def plain(request, pk):
    os.system(f"a {pk}")
    os.system(request.META["REMOTE_ADDR"])
    os.system(request.META.get("HTTP_X_FORWARDED_FOR"))  # claim: command_injection
    os.system(request.method)
    os.system(f"a {request.FILES['a'].size}")
    body = json.loads(request.body.decode())
    if body["a"]:
        return HttpResponse(Template("<p>{{ a|safe }}").render(Context({"a": body["a"]})))  # claim: xss
    if body["b"]:
        return HttpResponse(Template("<p>{{ a }}").render(Context({"a": body["a"]})))
    if body["c"]:
        return redirect(f"/items/{body['c']}")
    if body["d"]:
        return redirect(request.META.get("HTTP_REFERER", "/"))  # claim: open_redirect
    if body["e"]:
        response = HttpResponse(content_type="text/csv")
        response.write(body["e"])
        return response
    return render(request, "detail.html", locals())


urlpatterns = [path("<int:pk>/<name>", Detail.as_view()), path("<int:pk>", plain)]

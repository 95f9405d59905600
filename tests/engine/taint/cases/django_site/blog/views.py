import json, os, pickle
from django import forms
from django.conf import settings
from django.contrib.auth.mixins import LoginRequiredMixin
from django.core.files.storage import default_storage
from django.db import connection, connections
from django.db.models import Func, Q
from django.db.models.expressions import RawSQL
from django.http import FileResponse, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template import Context, Template
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import View, generic
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response
from rest_framework.views import APIView
from . import tasks
from .models import Post


class Filter(forms.Form):
    term = forms.CharField()
    page = forms.IntegerField()

    def clean_term(self):
        os.system(self.cleaned_data["term"])  # claim: command_injection


def detail(request, pk, name):
    cursor = connections["default"].cursor()
    cursor.execute(f"SELECT {pk}")
    cursor.execute("SELECT %s", [name])
    cursor.execute(f"SELECT {name}")  # claim: sql_injection
    Post.objects.search(name)
    Post.found.titled(name)
    Post.count_by(name)
    Post.objects.filter(Q(title=name)).order_by(name)  # claim: orm_injection
    Post.objects.annotate(a=RawSQL(name, []))  # claim: sql_injection
    tasks.convert.delay(name)
    tasks.shrink.apply_async(args=["9", name])
    post = get_object_or_404(Post, title=name)
    cursor.execute(f"SELECT {post.id}")
    cursor.execute(f"SELECT {request.user.id}")
    return redirect("detail", name=name)


def archive(request, year, rest):
    os.system("ls " + year)
    os.system("ls " + rest)  # claim: command_injection
    form = Filter(request.POST or None)
    if form.is_valid():
        os.system(f"ls {form.cleaned_data['page']}")
        os.system(f"ls {form.cleaned_data.get('term')}")  # claim: command_injection
    target = request.GET.get("next", "/")
    if url_has_allowed_host_and_scheme(target, allowed_hosts={request.get_host()}):
        return redirect(target)
    if request.method == "POST":
        return HttpResponseRedirect(reverse("a") + "?next=" + target)
    if request.method == "PUT":
        return HttpResponse(format_html("<p>{}</p>", target))
    if request.method == "HEAD":
        return HttpResponse(json.dumps({"a": target}), content_type="application/json")
    if request.method == "PATCH":
        return FileResponse(open(os.path.join(settings.MEDIA_ROOT, target), "rb"))  # claim: path_traversal
    default_storage.save(target, request.FILES["f"])
    Template(target).render(Context())  # claim: template_injection
    pickle.loads(request.FILES["f"].read())  # claim: unsafe_deserialization
    for chunk in request.FILES["f"].chunks():
        exec(chunk)  # claim: code_injection
    context = {"a": target, "b": "plain"}
    context["rows"] = [{"text": target}]
    return render(request, "blog/page.html", context)


class Posts(LoginRequiredMixin, generic.ListView):
    template_name = "blog/list.html"

    def get_queryset(self):
        Post.objects.raw("SELECT " + self.kwargs["name"])  # claim: sql_injection
        return Post.objects.raw("SELECT " + self.request.GET["q"])  # claim: sql_injection

    def get_context_data(self, **kwargs):
        context = super().get_context_data(**kwargs)
        context["q"] = self.request.GET.get("q")
        return context


class SearchMixin:
    def term(self):
        return self.request.GET.get("q", "")

    def shown(self):
        return HttpResponse(self.request.GET["q"])  # claim: xss


class Page(SearchMixin, View):
    def get(self, request):
        os.system(self.term())  # claim: command_injection
        return self.shown()


class Greeting(generic.RedirectView):
    def get_redirect_url(self, *args, **kwargs):
        os.system(kwargs["name"])  # claim: command_injection
        return self.request.GET["next"]  # claim: open_redirect


class PostSerializer(serializers.Serializer):
    title = serializers.CharField()
    size = serializers.IntegerField()

    def validate_title(self, value):
        os.system(value)  # claim: command_injection

    def create(self, validated_data):
        os.system(validated_data["title"])  # claim: command_injection


class PostViewSet(viewsets.ModelViewSet):
    def get_queryset(self):
        return Post.objects.raw(self.request.query_params.get("q"))  # claim: sql_injection

    def perform_create(self, serializer):
        os.system(serializer.validated_data["title"])  # claim: command_injection

    @action(detail=True)
    def export(self, request, pk=None):
        os.system(f"export {pk}")  # claim: command_injection
        return Response({"q": request.data["q"]})


class Upload(APIView):
    def post(self, request, format=None):
        serializer = PostSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        os.system(f"a {serializer.validated_data['size']}")
        os.system(serializer.validated_data["title"])  # claim: command_injection

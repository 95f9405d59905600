import os

from django import forms
from django.db import connection, models
from django.http import HttpResponse, JsonResponse
from django.views import View
from rest_framework.views import APIView


class Item(models.Model):
    name = models.TextField()


class Search(forms.Form):
    word = forms.CharField()
    count = forms.IntegerField()


def routed(request, number, name):  # heuristic: csrf
    os.system(f"sleep {number}")
    Item.objects.filter(name=name)
    Item.objects.raw("SELECT * FROM item WHERE name = %s", [name])
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM item WHERE name = '{name}'")  # claim: sql_injection
    return JsonResponse({"name": name})


def with_a_form(request):
    form = Search(request.POST)
    if form.is_valid():
        os.system(f"sleep {form.cleaned_data['count']}")
        os.system(form.cleaned_data["word"])  # claim: command_injection
    return HttpResponse(request.GET["a"], content_type="text/plain")


class Page(View):
    def get(self, request, year):
        os.system(f"cal {year}")
        return HttpResponse(self.greeting())  # claim: xss

    def greeting(self):
        return "<p>" + self.request.GET["name"]


class Api(APIView):
    def post(self, request):
        os.system(request.data["a"])  # claim: command_injection

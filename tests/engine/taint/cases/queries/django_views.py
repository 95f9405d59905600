"""Input as the names of a Django query, and as its values."""

import json

from django.db import models
from django.db.models import Count, Q
from django.shortcuts import get_object_or_404
from django.views.generic import ListView

FIELDS = ("title", "author")


class Book(models.Model):
    title = models.TextField()


def names(request):
    field, value = request.GET["field"], request.GET["value"]
    Book.objects.filter(**request.GET.dict())  # claim: orm_injection
    Book.objects.exclude(**json.loads(request.body))  # claim: orm_injection
    Book.objects.get(**{field: value})  # claim: orm_injection
    Book.objects.filter(Q(**{f"{field}__icontains": value}))  # claim: orm_injection
    Book.objects.annotate(**{field: Count("pk")})  # claim: orm_injection
    get_object_or_404(Book, **request.GET.dict())  # claim: orm_injection
    Book.objects.values(*request.GET.getlist("column"))  # claim: orm_injection
    Book.objects.order_by("-" + field)  # claim: orm_injection


def copied(request):
    wanted = {}
    for key, value in request.GET.items():
        if key != "page":
            wanted[key] = value
    narrowed(Book.objects.all(), wanted)


def narrowed(books, wanted):
    return books.filter(**wanted)  # claim: orm_injection


def values(request):
    field, value = request.GET["field"], request.GET["value"]
    Book.objects.filter(title=value)
    Book.objects.filter(**{"title": value})
    Book.objects.filter(**{f"title__{field}": value})
    Book.objects.filter(**{key: request.GET[key] for key in FIELDS})
    Book.objects.filter(**{key: one for key, one in request.GET.items() if key in FIELDS})
    Book.objects.order_by({"new": "-pk", "old": "pk"}[field])
    by_keywords(title=value)
    if field in FIELDS:
        Book.objects.filter(**{f"{field}__icontains": value}).order_by(field)


def by_keywords(**wanted):
    return Book.objects.filter(**wanted)


class Shelf(ListView):
    def get_queryset(self):
        return Book.objects.filter(**self.kwargs)

from django.db import models
from django.urls import path
from django.shortcuts import render, redirect, get_object_or_404
from django.contrib.auth.decorators import login_required
from django.views.decorators.http import require_POST
class Post(models.Model):
    author = models.ForeignKey("auth.User", models.CASCADE)
    views = models.IntegerField()
    likes = models.IntegerField()
def index(request):  # route: anonymous
    return render(request, "index.html", {"posts": Post.objects.all()})
def detail(request, pk):  # route: anonymous
    post = get_object_or_404(Post, pk=pk)
    post.views += 1
    post.save(update_fields=["views"])
    return render(request, "post.html", {"post": post})
@login_required
@require_POST
def like(request, pk):  # route: user
    post = get_object_or_404(Post, pk=pk)
    post.likes += 1
    post.save()
    return redirect("/")
@login_required
@require_POST
def edit(request, pk):  # route: user
    post = get_object_or_404(Post, pk=pk, author=request.user)
    post.body = request.POST["body"]
    post.save()
    return redirect("/")
@login_required
@require_POST
def remove(request, pk):  # route: user
    get_object_or_404(Post, pk=pk, author=request.user).delete()
    return redirect("/")
urlpatterns = [path("", index), path("p/<pk>", detail), path("p/<pk>/like", like), path("p/<pk>/edit", edit), path("p/<pk>/remove", remove)]

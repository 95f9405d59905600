from django.db import models
from django.urls import path
from django.contrib.auth.mixins import LoginRequiredMixin, UserPassesTestMixin
from django.views.generic import DetailView, DeleteView, UpdateView
class Post(models.Model):
    author = models.ForeignKey("auth.User", models.CASCADE)
class Detail(DetailView):  # route: anonymous
    model = Post
class Edit(LoginRequiredMixin, UserPassesTestMixin, UpdateView):  # route: user
    model = Post
    fields = ["body"]
    def test_func(self):
        return self.request.user == self.get_object().author
class Delete(LoginRequiredMixin, DeleteView):  # route: user
    model = Post  # claim: idor
urlpatterns = [path("p/<pk>", Detail.as_view()), path("p/<pk>/edit", Edit.as_view()), path("p/<pk>/delete", Delete.as_view())]

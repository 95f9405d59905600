import bleach
from django import forms
from django.db import models
from django.views import generic


class Post(models.Model):
    cleaned = models.TextField()
    raw = models.TextField()


class PostForm(forms.ModelForm):
    class Meta:
        model = Post
        fields = ("cleaned", "raw")

    def clean_cleaned(self):
        return bleach.clean(self.cleaned_data["cleaned"])


class Create(generic.CreateView):
    form_class = PostForm


class Show(generic.DetailView):
    model = Post

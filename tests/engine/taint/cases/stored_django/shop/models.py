import bleach
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.safestring import mark_safe
from jinja2 import Template
from networks import is_public


class Member(AbstractUser):
    homepage = models.CharField()


class Feed(models.Model):
    owner = models.ForeignKey(Member, on_delete=models.CASCADE, related_name="feeds")
    address = models.URLField()
    mirror = models.CharField()
    fixed = models.CharField()
    kind = models.CharField(choices=[("rss", "rss")])
    slug = models.SlugField()
    port = models.IntegerField()
    checked = models.CharField(validators=[is_public])
    archive = models.FileField()


class Other(models.Model):
    address = models.CharField()


class Entry(models.Model):
    feed = models.ForeignKey("shop.Feed", on_delete=models.CASCADE)
    title = models.TextField()
    body = models.TextField()
    layout = models.TextField()
    secret = models.TextField()
    summary = models.TextField()

    def save(self, *args, **kwargs):
        self.summary = bleach.clean(self.summary)
        super().save(*args, **kwargs)

    def as_html(self):
        return mark_safe("<p>" + self.body + "</p>")  # claim: xss

    def short_html(self):
        return mark_safe(self.summary)  # heuristic: xss

    def rendered(self):
        return render_layout(self)


def render_layout(entry):
    Template(entry.secret)
    return Template(entry.layout).render()  # claim: template_injection

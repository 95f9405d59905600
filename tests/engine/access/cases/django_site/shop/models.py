from django.conf import settings
from django.db import models


class OrderManager(models.Manager):
    def visible_to(self, user):
        return self.all() if user.is_superuser else self.filter(placed_by=user)


class Order(models.Model):
    placed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    note = models.TextField()

    objects = OrderManager()

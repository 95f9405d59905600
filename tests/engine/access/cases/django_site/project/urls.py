from django.contrib import admin
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from rest_framework.routers import SimpleRouter
from shop import api, views

router = SimpleRouter()
router.register("orders", api.Orders)
router.register("mine", api.OwnOrders)
router.register("checked", api.CheckedOrders)

urlpatterns = [
    path("admin/", admin.site.urls),  # route: privileged
    path("api/", include(router.urls)),
    path("api/prices", api.prices),
    path("api/totals", api.Totals.as_view()),
    path("office/report", views.report),
    path("wrapped", login_required(views.wrapped)),
    path("tested", views.tested),
    path("orders/<int:pk>", views.show),
    path("orders/<int:pk>/by-helper", views.show_by_helper),
    path("orders/<int:pk>/invoice", views.invoice),
    path("orders/<int:pk>/cancel", views.cancel),
    path("orders/<int:pk>/drop", views.drop),
    path("orders/<int:pk>/note", views.note),
    path("orders/<int:pk>/edit", views.edit),
    path("mixed", views.Mixed.as_view()),
    path("late", views.LateMixin.as_view()),
    path("decorated", views.Decorated.as_view()),
    path("asked", views.Asked.as_view()),
]

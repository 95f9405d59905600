from django.urls import path

from shop import views


def crud(name, listing, editing):
    return [
        path(f"{name}/", listing.as_view()),
        path(f"{name}/<int:pk>/", editing.as_view(), name=f"{name}-edit"),
    ]


urlpatterns = [
    path("pay/", views.pay),
    path("refund/", views.refund),
    path("cart/", views.staff_only(views.Cart.as_view())),
    path("anything/", views.Anything.as_view()),
    *crud("orders", views.Orders, views.EditOrder),
]

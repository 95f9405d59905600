from django.conf import settings
from django.conf.urls.i18n import i18n_patterns
from django.contrib import admin
from django.contrib.auth.decorators import login_required, permission_required
from django.contrib.auth.views import LoginView
from django.urls import include, path, re_path
from django.views.generic import TemplateView
from shop import api, ninja_api, views
from shop import urls as shop_urls
from shop.more_urls import urlpatterns as more

SLUG = r"(?P<slug>[-\w]+)"
extra = [path("inline/", views.inline)]

urlpatterns = [
    path(settings.ADMIN_URL, admin.site.urls),
    path("", TemplateView.as_view(template_name="home.html"), name="home"),
    path("login/", LoginView.as_view()),
    path("shop/", include("shop.urls")),
    path("store/", include(shop_urls)),
    path("more/", include(more)),
    re_path(r"^list/", include(extra)),
    path("pair/", include((extra, "pair"), namespace="pair")),
    re_path(rf"^tag/{SLUG}/$", permission_required("shop.view")(login_required(views.tag)), name="tag"),
    path("api/", include(api.router.urls)),
    path("ninja/", ninja_api.api.urls),
    *api.urlpatterns,
]
urlpatterns += api.plain.urls
urlpatterns = [path("root/", include(urlpatterns))]
if not settings.DEBUG:
    urlpatterns += i18n_patterns(path("about/", views.about))
urlpatterns.append(path("late/", views.about))

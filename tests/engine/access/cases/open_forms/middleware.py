from django.contrib.auth.views import redirect_to_login


class SignedIn:
    def process_view(self, request, view_func, view_args, view_kwargs):
        if getattr(view_func, "is_public", False) or request.user.is_authenticated:
            return None
        return redirect_to_login(request.path)

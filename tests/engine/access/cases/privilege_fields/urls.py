from django.urls import path
from rest_framework import generics, permissions, serializers
from django.contrib.auth.models import User
class UserSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["username", "is_staff"]  # claim: mass_assignment
class Me(generics.UpdateAPIView):  # route: user
    serializer_class = UserSerializer
    def get_object(self):
        return self.request.user
class Everything(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = "__all__"  # claim: mass_assignment
class Register(generics.CreateAPIView):  # route: anonymous
    permission_classes = [permissions.AllowAny]
    serializer_class = Everything
urlpatterns = [path("me", Me.as_view()), path("register", Register.as_view())]

class Account(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["username", "is_superuser"]  # heuristic: mass_assignment
class Accounts(generics.UpdateAPIView):  # route: user
    serializer_class = Account
    def get_object(self):
        return self.request.user
    def update(self, request, *args, **kwargs):
        if "is_superuser" in request.data and not request.user.is_superuser:
            self.permission_denied(request)
        return super().update(request, *args, **kwargs)
urlpatterns += [path("account", Accounts.as_view())]

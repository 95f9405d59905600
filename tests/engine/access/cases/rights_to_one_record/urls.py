from django.db import models
from django.urls import path
from django.shortcuts import render, redirect, get_object_or_404
from django.core.exceptions import PermissionDenied
from django.contrib.auth.decorators import login_required
from django.views.decorators.http import require_POST
from rules.contrib.views import permission_required, objectgetter
class Team(models.Model):
    name = models.TextField()
class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE)
    user = models.ForeignKey("auth.User", models.CASCADE)
    role = models.TextField()
@login_required
@require_POST
def create(request):  # route: user
    Membership.objects.create(team=Team.objects.create(), user=request.user, role="owner")
    return redirect("/")
@login_required
@require_POST
def remove(request, pk):  # route: user
    m = get_object_or_404(Membership, team_id=pk, user=request.user)
    if m.role != "owner":
        raise PermissionDenied
    m.team.delete()
    return redirect("/")
@permission_required("app.view_team", fn=objectgetter(Team, "pk"))
def show(request, pk):  # route: user
    return render(request, "t.html", {"t": get_object_or_404(Team, pk=pk)})
@login_required
def mine(request):  # route: user
    if not request.user.group_id:
        return redirect("join")
    return render(request, "group.html")
urlpatterns = [path("t", create), path("t/<pk>/remove", remove), path("t/<pk>", show), path("mine", mine)]

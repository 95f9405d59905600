def banner(request):
    return {"banner": request.GET.get("banner"), "site": "Shop"}

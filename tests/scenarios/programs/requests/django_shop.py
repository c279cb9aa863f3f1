import shop
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path, re_path

urlpatterns = [
    path("export", lambda request: HttpResponse(shop.export())),
    path("items/<int:number>", lambda request, number: HttpResponse(shop.item(number))),
    re_path(r"^users/(?P<name>\w+)$", lambda request, name: HttpResponse(name)),
]
settings.configure(ROOT_URLCONF=__name__, SECRET_KEY="of a test", ALLOWED_HOSTS=["127.0.0.1"])
application = get_wsgi_application()

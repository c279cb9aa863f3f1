"""A Django site that keeps its sessions in PostgreSQL."""

import os

import work
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.http import HttpResponse
from django.urls import path


@transaction.atomic
def answer(request, number):
    from django.contrib.sessions.backends.db import SessionStore

    if work.FAULT == "slow_query":
        connection.cursor().execute("select pg_sleep(0.5)")  # QUERY
    session = SessionStore()
    session["answer"] = work.answer(number)
    session.create()
    return HttpResponse(SessionStore(session.session_key)["answer"])


urlpatterns = [path("<int:number>", answer)]
settings.configure(
    ROOT_URLCONF=__name__,
    SECRET_KEY="of a test",
    ALLOWED_HOSTS=["127.0.0.1"],
    INSTALLED_APPS=["django.contrib.sessions"],
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": os.environ["PGDATABASE"],
            "CONN_MAX_AGE": None,
        }
    },
)
application = get_wsgi_application()
call_command("migrate", verbosity=0)
connection.close()

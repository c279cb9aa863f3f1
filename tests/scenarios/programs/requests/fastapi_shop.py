"""Middleware runs each request in a second task, which hands a plain endpoint to a thread."""

import time

import fastapi
import shop

application = fastapi.FastAPI()
application.get("/export")(shop.export)
application.get("/items/{number}")(shop.item)


@application.middleware("http")
async def pass_on(request, call_next):
    return await call_next(request)


@application.get("/users/{name}")
async def user(name: str):
    return name


@application.get("/report")
async def report():
    time.sleep(0.3)

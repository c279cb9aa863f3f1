"""Its endpoints are not coroutines, so each request's task hands its work to a thread."""

import fastapi
import shop

application = fastapi.FastAPI()
application.get("/export")(shop.export)
application.get("/items/{number}")(shop.item)


@application.get("/users/{name}")
async def user(name: str):
    return name

"""An application that is first called when the program is too busy to have its calls looked at."""

import time


def part(environ, start_response):
    start_response("200 OK", [])
    return [b""]


def whole(environ, start_response):
    part(environ, start_response)
    time.sleep(0.002)
    return part(environ, start_response)


def ask(application, path):
    application({"REQUEST_METHOD": "GET", "PATH_INFO": path}, lambda *_: None)


def idle():
    pass


ask(part, "/part")
for _ in range(20):
    for _ in range(30_000):
        idle()
    ask(whole, "/whole")

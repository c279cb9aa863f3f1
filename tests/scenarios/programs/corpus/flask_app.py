"""A Flask application, for any WSGI server."""

import flask
import work

application = flask.Flask(__name__)


@application.get("/<int:number>")
def answer(number):
    work.on_the_loop(number)
    return work.answer(number)

import flask
import shop

application = flask.Flask(__name__)
application.get("/export")(shop.export)
application.get("/items/<int:number>")(shop.item)


@application.get("/users/<name>")
def user(name):
    return name

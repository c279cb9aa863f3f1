"""A WSGI application that borrows connections to PostgreSQL from SQLAlchemy's pool."""

import time

import work
from sqlalchemy import create_engine, text

engine = create_engine("postgresql://", pool_size=2, max_overflow=0)
with engine.connect(), engine.connect():
    pass


def application(environ, respond):
    answer = work.answer(int(environ["PATH_INFO"][1:]))
    with engine.begin() as connection:
        body = connection.execute(text("select upper(:answer)"), {"answer": answer}).scalar()
        if work.FAULT == "kept_connection":
            time.sleep(0.25)  # KEPT
    respond("200 OK", [])
    return [body.encode()]

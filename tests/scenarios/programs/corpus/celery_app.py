"""Celery's tasks, with Redis for both broker and results."""

import os

import work
from celery import Celery

redis = "redis+socket://" + os.environ["REDIS_SOCKET"]
app = Celery(broker=redis, backend=redis)


@app.task
def answer(number):
    return work.answer(number)

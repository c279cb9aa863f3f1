"""Imported late by chosen.py."""


class Base:
    def inherited(self):
        pass


def stock():
    pass

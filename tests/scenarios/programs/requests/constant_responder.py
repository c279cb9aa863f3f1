"""A server in C passes a `start_response` whose definition is in memory that cannot be written."""

import ctypes
import mmap
from ctypes import c_char_p, c_void_p, py_object

METH_VARARGS = 1
function = ctypes.PYFUNCTYPE(py_object, c_void_p, py_object)(lambda _, arguments: "started")
name = c_char_p(b"start_response")
page = mmap.mmap(-1, mmap.PAGESIZE)
definition = (c_void_p * 4).from_buffer(page)
definition[:3] = ctypes.cast(name, c_void_p), ctypes.cast(function, c_void_p), METH_VARARGS
assert ctypes.CDLL(None).mprotect(definition, mmap.PAGESIZE, mmap.PROT_READ) == 0
ctypes.pythonapi.PyCFunction_NewEx.restype = py_object


def application(environ, start_response):
    print(start_response("200 OK", []))
    return []


environ = {"REQUEST_METHOD": "GET", "PATH_INFO": "/"}
application(environ, ctypes.pythonapi.PyCFunction_NewEx(definition, None, None))

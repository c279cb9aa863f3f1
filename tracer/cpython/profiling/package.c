#include "tracer/cpython/profiling/package.h"

#include "tracer/cpython/frames.h"
#include "tracer/cpython/profiling/profiling.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

PyObject *wh_py_package_folder(void)
{
    char library[PATH_MAX];
    if (!realpath(wh_image_of(&wh_py).map->l_name, library))
        return NULL;
    const char *slash = strrchr(library, '/');
    char folder[PATH_MAX + sizeof "/whoheld/python"];
    snprintf(folder, sizeof folder, "%.*s/whoheld/python", slash ? (int)(slash - library) : 0,
             library);
    return wh_py_quietly(wh_py_more.PyUnicode_DecodeFSDefault(folder));
}

/*
 * The importer of built-in modules goes on to ask spec_from_loader() for the spec. From now on that
 * gives the tracer's copy, or leaves the search to go on if one is installed. It keeps no state for
 * one search, so threads cannot disturb each other's.
 */
static const char lend_package[] =
    "def spec_from_loader(name, loader, *rest, **options):\n"
    "    if name != 'whoheld' or loader is not importer.BuiltinImporter:\n"
    "        return original(name, loader, *rest, **options)\n"
    "    if getattr(external.PathFinder.find_spec(name), 'origin', None): return None\n"
    "    spec = external.PathFinder.find_spec(name, [folder])\n"
    "    sys.path_importer_cache.pop(folder, None)\n"
    "    return spec\n"
    "original = importer.spec_from_loader\n"
    "if getattr(original, '__module__', None) != __name__:\n"
    "    importer.spec_from_loader = spec_from_loader\n";

bool wh_py_lend_package(void)
{
    struct wh_py_frame asker = wh_py_innermost();
    WH_OWNED *folder = wh_py_package_folder();
    /* Not imported, since the program may have replaced __import__. */
    PyObject *modules = wh_py.PyImport_GetModuleDict();
    PyObject *sys = wh_py.PyDict_GetItemString(modules, "sys");
    PyObject *importer = wh_py.PyDict_GetItemString(modules, "_frozen_importlib");
    PyObject *external = wh_py.PyDict_GetItemString(modules, "_frozen_importlib_external");
    if (!folder || !sys || !external || !wh_py_module_member(importer, "spec_from_loader") ||
        !wh_py_function_is(asker, "find_spec") ||
        wh_py_globals(asker) != wh_py.PyModule_GetDict(importer))
        return false;
    WH_OWNED *globals = wh_py_quietly(
        wh_py_more.Py_BuildValue("{sOsOsOsOss}", "folder", folder, "sys", sys, "importer", importer,
                                 "external", external, "__name__", "whoheld"));
    return globals && wh_py_run(lend_package, globals);
}

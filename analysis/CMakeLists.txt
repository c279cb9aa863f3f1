pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(whoheld-analysis STATIC ${sources})
target_link_libraries(whoheld-analysis
  PUBLIC PkgConfig::GLIB PkgConfig::JANSSON
  PRIVATE PkgConfig::BABELTRACE PkgConfig::LIBDW m)

pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(whoheld-outside STATIC ${sources})
target_link_libraries(whoheld-outside PUBLIC PkgConfig::GLIB PRIVATE PkgConfig::LIBELF)

pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

file(GLOB page_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/page/*")
add_custom_command(OUTPUT page_files.c DEPENDS ${page_files} VERBATIM
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page_files.c -P "${PROJECT_SOURCE_DIR}/page/embed.cmake")

add_library(whoheld-analysis STATIC ${sources} page_files.c)
target_link_libraries(whoheld-analysis
  PUBLIC PkgConfig::GLIB PkgConfig::JANSSON
  PRIVATE PkgConfig::BABELTRACE PkgConfig::LIBDW -l:libstdc++.so.6 m)

pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
# For `whoheld top`: its screen, and its server of metrics.
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(LIBEVENT REQUIRED IMPORTED_TARGET libevent_extra libevent_core)

# All but main(), so that the writer of the man page can read the commands' tables too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/(main\\.c|consumerd/[^/]*)$")
# Sampling from outside reads a process's CPU quota as the tracer does.
add_library(whoheld-commands STATIC ${sources}
  ../tracer/recorder/cgroups.c ../tracer/recorder/quota.c)
target_link_libraries(whoheld-commands PUBLIC whoheld-analysis whoheld-outside
  PRIVATE PkgConfig::LTTNG_CTL)
target_link_libraries(whoheld-commands PRIVATE PkgConfig::NCURSES PkgConfig::LIBEVENT)
# The library changed its soname in 2.14, so these still hold at run time.
target_compile_definitions(whoheld-commands PRIVATE
  WH_LTTNG_HAS_PATHS=$<VERSION_GREATER_EQUAL:${LTTNG_CTL_VERSION},2.14>
  WH_LTTNG_TAKES_METADATA_SIZES=$<VERSION_LESS:${LTTNG_CTL_VERSION},2.14>)

add_executable(whoheld main.c)
target_link_libraries(whoheld PRIVATE whoheld-commands)

add_library(whoheld-consumerd MODULE consumerd/short_pause.c)

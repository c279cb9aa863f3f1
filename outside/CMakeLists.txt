pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)

# The tracer's own code for layouts, lines, C frames and system calls. memory.c makes it read
# another process.
set(shared cpython/layout.c cpython/lines.c cpython/reader.c
  recorder/kernel.c recorder/native/tables.c recorder/sockets.c recorder/subjects.c)
list(TRANSFORM shared PREPEND "${PROJECT_SOURCE_DIR}/tracer/")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(whoheld-outside STATIC ${sources} ${shared})
target_link_libraries(whoheld-outside PUBLIC PkgConfig::GLIB PRIVATE PkgConfig::LIBELF)
# Another process's addresses can be anything, so sums of them may wrap.
target_compile_options(whoheld-outside PRIVATE -fno-strict-overflow -fno-sanitize=pointer-overflow)

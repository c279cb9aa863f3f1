pkg_check_modules(URCU REQUIRED IMPORTED_TARGET liburcu-bp liburcu-cds)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(whoheld-tracer SHARED ${sources})
set_target_properties(whoheld-tracer PROPERTIES OUTPUT_NAME whoheld)
add_dependencies(whoheld-tracer whoheld-probes)
target_link_libraries(whoheld-tracer PRIVATE PkgConfig::URCU)
if(WHOHELD_PORTABLE)
  target_compile_options(whoheld-tracer PRIVATE -DWHOHELD_PORTABLE -funsigned-char)
endif()

# Hooks run where neither lazy binding nor a first use of dynamic TLS is safe: both can allocate.
target_compile_options(whoheld-tracer PRIVATE -flto -ftls-model=initial-exec -fno-plt)
target_link_options(whoheld-tracer PRIVATE
  -flto -flto-partition=one LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed)

# Pairing two fields in one vector load stalls when either was just stored, as in every hook.
target_compile_options(whoheld-tracer PRIVATE -fno-tree-slp-vectorize)

# dlsym() goes by its caller's address, so its hook must end in a jump, whatever the build's flags.
set_source_files_properties(hooks/dlsym.c PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-lto;-fno-sanitize=all")
# A hook that names another means the tracer's own, and not that of a library preloaded before it.
target_link_options(whoheld-tracer PRIVATE LINKER:-Bsymbolic-functions)

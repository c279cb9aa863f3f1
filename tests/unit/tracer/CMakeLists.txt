# Each test has only the tracer's files that it names: the hooks would replace the sanitizers' own.
function(add_tracer_test name)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/tracer/")
  add_executable(${name} ${name}.c ${ARGN})
  target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA)
  # Functions that a test never reaches need not link.
  target_compile_options(${name} PRIVATE -ffunction-sections)
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_tracer_test(test_blame state/wait.c state/profile/timers.c state/profile/timing.c)
add_tracer_test(test_clock)
add_tracer_test(test_sharing base/pool.c)
add_tracer_test(test_values state/text.c)
add_tracer_test(test_filter recorder/confinement/filter.c)
add_tracer_test(test_quota recorder/quota.c recorder/cgroups.c recorder/kernel.c)
add_tracer_test(test_thinning recorder/thinning.c state/batch.c state/notice.c base/pool.c)
target_link_libraries(test_thinning PRIVATE urcu-bp)

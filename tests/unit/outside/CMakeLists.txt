foreach(name test_denial test_untrusted)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE whoheld-outside PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "G_SLICE=always-malloc;G_DEBUG=fatal-criticals")
endforeach()

target_compile_definitions(test_untrusted PRIVATE
  PROGRAMS="${PROJECT_SOURCE_DIR}/tests/scenarios/programs/outside")
target_link_options(test_untrusted PRIVATE LINKER:--wrap=process_vm_readv)

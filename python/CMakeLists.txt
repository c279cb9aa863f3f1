# The tracer looks for the package in whoheld/python, beside itself.
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" whoheld/*.py whoheld/py.typed)
foreach(file IN LISTS files)
  configure_file("${file}" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/whoheld/python/${file}" COPYONLY)
endforeach()

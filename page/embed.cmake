# Writes the page's files to OUTPUT as C strings. The modules become one: their imports are
# dropped, so top-level names must differ, and a module may use only data.js as it loads.

function(embed name text)
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(APPEND "${OUTPUT}" "const char wh_page_${name}[] = \"${escaped}\";\n")
endfunction()

function(join variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    file(READ "${CMAKE_CURRENT_LIST_DIR}/${name}" text)
    string(APPEND all "\n${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

file(GLOB styles RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/*.css")
file(GLOB modules RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/*.js")
list(REMOVE_ITEM modules data.js main.js)
file(READ "${CMAKE_CURRENT_LIST_DIR}/index.html" html)
join(style ${styles})
join(script data.js ${modules} main.js)
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")

file(WRITE "${OUTPUT}" "")
embed(html "${html}")
embed(style "${style}")
embed(script "${script}")

# Run at install time, so that it follows the includes as they are then.

# Installs the headers given after `layer`, and all of that layer that they include.
function(qfarm_install_headers source_dir include_dir layer)
  cmake_path(ABSOLUTE_PATH include_dir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  set(include_line "^#include \"qfarm/${layer}/([^\"]+)\".*")
  set(waiting ${ARGN})
  set(done "")
  while(waiting)
    list(POP_FRONT waiting header)
    list(APPEND done ${header})
    cmake_path(GET header PARENT_PATH folder)
    file(INSTALL "${source_dir}/${layer}/${header}"
      DESTINATION "${include_dir}/qfarm/${layer}/${folder}")
    file(STRINGS "${source_dir}/${layer}/${header}" included REGEX "${include_line}")
    list(TRANSFORM included REPLACE "${include_line}" "\\1")
    list(APPEND waiting ${included})
    list(REMOVE_ITEM waiting ${done})
  endwhile()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

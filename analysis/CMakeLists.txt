# qfarm-report is a script that finds the Python package: in the checkout, or relative to itself
# once installed, so that the installed tree can be moved.

set(QFARM_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python of qfarm-report and of the tests")

function(qfarm_write_launcher path package_home)
  configure_file(qfarm-report.in "${path}" @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

qfarm_write_launcher("${PROJECT_BINARY_DIR}/qfarm-report" "${CMAKE_CURRENT_SOURCE_DIR}")

file(RELATIVE_PATH installed_home
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/qfarm/analysis")
qfarm_write_launcher("${CMAKE_CURRENT_BINARY_DIR}/qfarm-report" "${installed_home}")

if(QFARM_INSTALL)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/qfarm-report" TYPE BIN)
  install(DIRECTORY qfarm r DESTINATION "${CMAKE_INSTALL_DATADIR}/qfarm/analysis"
    PATTERN __pycache__ EXCLUDE)
  install(FILES pyproject.toml DESTINATION "${CMAKE_INSTALL_DATADIR}/qfarm/analysis")
endif()

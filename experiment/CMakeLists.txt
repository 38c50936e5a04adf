find_package(fmt REQUIRED)
find_package(Boost REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(muparser REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

qfarm_add_layer(experiment)
target_link_libraries(qfarm_experiment PUBLIC qfarm::kernel PRIVATE fmt::fmt Boost::headers)
target_include_directories(qfarm_experiment SYSTEM PRIVATE ${CSV_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(qfarm_experiment PRIVATE
  tomlplusplus::tomlplusplus muparser::muparser ${CSV_LIBRARY} ${CMAKE_DL_LIBS})

find_package(fmt REQUIRED)
find_package(Boost REQUIRED)

qfarm_add_layer(experiment)
target_link_libraries(qfarm_experiment PUBLIC qfarm::kernel PRIVATE fmt::fmt Boost::headers)

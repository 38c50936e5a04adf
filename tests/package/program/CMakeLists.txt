# Programs of a user's own, built against an installed qfarm.

cmake_minimum_required(VERSION 3.22)
project(program LANGUAGES CXX)

find_package(qfarm 1.0 REQUIRED)

add_executable(clockwork clockwork.cpp)
target_link_libraries(clockwork PRIVATE qfarm::kernel)

add_executable(count_points count_points.cpp)
target_link_libraries(count_points PRIVATE qfarm::experiment)

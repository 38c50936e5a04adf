# A plugin for qfarm. Copy this folder anywhere, and then:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_QFARM_IS_INSTALLED
#   cmake --build build
#   qfarm run study.toml

cmake_minimum_required(VERSION 3.22)
project(example_plugin LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(qfarm 1.0 REQUIRED COMPONENTS kernel)

add_library(example MODULE plugin.cpp)
target_link_libraries(example PRIVATE qfarm::kernel)

cmake_minimum_required(VERSION 3.22)
project(frozen_plugin LANGUAGES CXX)

find_package(qfarm 1.0 REQUIRED COMPONENTS kernel)

add_library(frozen MODULE frozen.cpp)
target_link_libraries(frozen PRIVATE qfarm::kernel)

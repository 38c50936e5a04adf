cmake_minimum_required(VERSION 3.22)
project(qfarm VERSION 1.0.0 LANGUAGES C CXX
  DESCRIPTION "Discrete-event simulator and experiment farm for queueing networks")

option(QFARM_MPI "Spread runs over MPI ranks" ON)
option(QFARM_KERNEL_ONLY "Build only qfarm::kernel, which needs no MPI or HDF5" OFF)
option(QFARM_TESTS "Build the tests" OFF)
option(QFARM_INSTALL "Define the install rules" ${PROJECT_IS_TOP_LEVEL})
option(QFARM_FUZZ "Build the libFuzzer targets, as scripts/fuzz does" OFF)
set(QFARM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)

add_subdirectory(kernel)
if(NOT QFARM_KERNEL_ONLY)
  add_subdirectory(experiment)
  add_subdirectory(drivers)
endif()

if(QFARM_INSTALL)
  include(cmake/Install.cmake)
endif()

if(QFARM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(QFARM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

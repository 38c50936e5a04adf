# Tests that build the kernel again, under a sanitizer.

# The test sanitizer.NAME runs the program sanitized_NAME, made of the files of tests/kernel that
# match the patterns after `sanitizers`.
function(qfarm_add_sanitizer_test name sanitizers)
  if(QFARM_SANITIZE STREQUAL sanitizers)
    list(TRANSFORM ARGN PREPEND kernel/)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    qfarm_add_test_program(sanitized_${name} kernel ${sources})
    set_target_properties(sanitized_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  elseif(QFARM_SANITIZER_TESTS)
    set(build "${PROJECT_BINARY_DIR}/sanitize-${name}")
    add_test(NAME sanitizer.${name} COMMAND ${CMAKE_CTEST_COMMAND}
      --build-and-test "${PROJECT_SOURCE_DIR}" "${build}" --build-generator ${CMAKE_GENERATOR}
      --build-noclean --build-target sanitized_${name}
      --build-options -DQFARM_SANITIZE=${sanitizers} -DQFARM_KERNEL_ONLY=ON -DQFARM_TESTS=ON
        -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
        "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -D_GLIBCXX_ASSERTIONS"
      --test-command "${build}/tests/sanitized_${name}" --gtest_brief=1)
    # The cost has CTest start these first.
    set_tests_properties(sanitizer.${name} PROPERTIES LABELS sanitizer COST 1000 TIMEOUT 3600
      ENVIRONMENT CMAKE_BUILD_PARALLEL_LEVEL=1)
  endif()
endfunction()

qfarm_add_sanitizer_test(memory address,undefined */random_*_test.cpp)
qfarm_add_sanitizer_test(threads thread threads/*.cpp)

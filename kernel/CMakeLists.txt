find_package(fmt REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

qfarm_add_layer(kernel)
target_compile_features(qfarm_kernel PUBLIC cxx_std_20)
target_include_directories(qfarm_kernel SYSTEM PRIVATE
  ${SLEEF_INCLUDE_DIR} ${RANDOM123_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(qfarm_kernel PRIVATE fmt::fmt ${SLEEF_LIBRARY})

# Merging neighbouring fields into vector loads stalls on the scalar stores just before them.
target_compile_options(qfarm_kernel PRIVATE -fno-tree-slp-vectorize)

# Models get these too. Fused arithmetic would make results depend on the processor, and the two
# errors catch an activity that synchronises never or twice.
target_compile_options(qfarm_kernel PUBLIC
  -ffp-contract=off -Werror=return-type -Werror=unused-result)

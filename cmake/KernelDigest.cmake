# cmake -DKERNEL=FOLDER -DOUTPUT=FILE -P KernelDigest.cmake
#
# Writes the definition of qfarm::kernel_digest, a hash of the kernel's source.

file(GLOB_RECURSE files RELATIVE "${KERNEL}" "${KERNEL}/*.cpp" "${KERNEL}/*.hpp")
set(digest "")
foreach(file ${files})
  file(SHA256 "${KERNEL}/${file}" part)
  string(SHA256 digest "${digest}${part}")
endforeach()
string(SUBSTRING "${digest}" 0 12 digest)
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT [[
#include "qfarm/kernel/model/plugin.hpp"

const char* qfarm::kernel_digest() { return "@digest@"; }
]])

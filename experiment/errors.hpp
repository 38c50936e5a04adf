#pragma once

#include <stdexcept>

namespace qfarm {

/// A bad study, command line or output file. Nothing was run: exit code 2.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something could not be read or written: exit code 1.
class IoError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace qfarm

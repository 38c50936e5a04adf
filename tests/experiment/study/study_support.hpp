#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "qfarm/experiment/errors.hpp"
#include "qfarm/experiment/study/study.hpp"

namespace qfarm::study_test {

using testing::ElementsAre;
using testing::HasSubstr;

/// Ends in the table of `cpu`, at line 9, so that more of its keys can follow.
inline const std::string queue = R"toml([source.jobs]
interval = "exponential(rate = 0.5)"
to = "cpu"
limit = 100
[sink.done]
[device.cpu]
to = "done"
service = 1
)toml";

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// Gives each test a folder for the files that its studies name.
class StudyTest : public testing::Test {
 protected:
  StudyTest() { std::filesystem::create_directories(folder); }
  ~StudyTest() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
  }

  Study load(const std::string& text, const Overrides& overrides = {}) const {
    return Study::parse(text, folder / "s.toml", overrides, standard_registry());
  }

  /// The message, without the folder.
  std::string refusal(const std::string& text, const Overrides& overrides = {}) const {
    try {
      load(text, overrides);
    } catch (const Refusal& refused) {
      const std::string message = refused.what();
      return message.starts_with(folder.string()) ? message.substr(folder.string().size() + 1)
                                                  : message;
    }
    return "accepted";
  }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("qfarm study " + std::to_string(getpid()));
};

}  // namespace qfarm::study_test

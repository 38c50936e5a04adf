#include <gtest/gtest.h>

#include <bit>
#include <memory>
#include <thread>
#include <vector>

#include "kernel/network/random_network.hpp"
#include "qfarm/kernel/model/make_model.hpp"
#include "qfarm/kernel/model/replicator.hpp"

namespace qfarm::test {
namespace {

constexpr RunLength shared_length = {.warmup = 5, .duration = 60};

// The bits of every number that a few replications of each model give.
std::vector<std::uint64_t> replicate_all(const std::vector<std::shared_ptr<const Model>>& models) {
  std::vector<std::uint64_t> bits;
  Replicator replicator;
  for (const auto& model : models) {
    for (std::uint64_t seed = 0; seed < 2; ++seed) {
      const ReplicationResult& result =
          replicator.run(*model, {.length = shared_length, .seed = {.seed = seed}});
      bits.push_back(result.events);
      for (const double value : result.values) bits.push_back(std::bit_cast<std::uint64_t>(value));
    }
  }
  return bits;
}

// The threads never synchronise, so ThreadSanitizer reports any write to what they share,
// however they happen to be scheduled.
TEST(Threads, ShareModelsAndGetTheNumbersOfOneThread) {
  const Registry registry = standard_registry();
  std::vector<std::shared_ptr<const Model>> models;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    models.push_back(make_network(RandomNetwork(seed, false).study(), registry, shared_length));
  }

  std::vector<std::vector<std::uint64_t>> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results) threads.emplace_back([&] { result = replicate_all(models); });
  }

  const std::vector<std::uint64_t> alone = replicate_all(models);
  EXPECT_GT(alone.size(), 20 * models.size());
  for (const auto& result : results) EXPECT_TRUE(result == alone);
}

}  // namespace
}  // namespace qfarm::test

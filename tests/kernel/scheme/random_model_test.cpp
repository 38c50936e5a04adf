// Seeded random models that use every rule at once, checked for what must always hold.

#include <cmath>

#include "kernel/scheme/bench.hpp"

namespace scheme_tests {
namespace {

/// All that the elements of one random model know of each other.
struct World {
  struct Place {
    DeviceRef device;
    std::vector<DeviceRef> takers;  // itself, and those that it represents
    bool strict = false;
  };

  std::vector<Place> places;
  std::vector<TransactionRef> handles;
  std::map<std::uint32_t, std::vector<DeviceRef>> nodes_above;  // by serial
  Transactions<Job> jobs;
  double latest = 0;

  DeviceRef any_in(Context& c, const DeviceRef& node) const {
    for (;;) {
      const DeviceRef device = places[c.random().below(places.size())].device;
      if (device.node() == node) return device;
    }
  }

  DeviceRef any_direction(Context& c, const DeviceRef& node) const {
    if (c.chance(0.1)) return outside;
    return c.chance(0.25) ? node : any_in(c, node);
  }

  void meddle(Context& c, const TransactionRef& own);
  void check();
};

std::int64_t up_to(Context& c, std::uint64_t most) {
  return static_cast<std::int64_t>(c.random().below(most + 1));
}

void World::meddle(Context& c, const TransactionRef& own) {
  EXPECT_GE(c.now(), latest);
  latest = c.now();
  std::erase_if(handles, [](const TransactionRef& each) { return !each.exists(); });
  const DeviceRef device = places[c.random().below(places.size())].device;
  if (handles.size() < 25 && c.chance(0.5)) handles.push_back(c.create(jobs));
  if (handles.empty()) return;
  const TransactionRef other = handles[c.random().below(handles.size())];
  if (other == own) return;
  const State state = other.state();
  if (state == State::excluded && device.admits(other) && c.chance(0.9)) {
    nodes_above.erase(other.serial());
    return c.send(other, device);
  }
  if (state == State::delayed && c.chance(0.7)) {
    return c.chance(0.5) ? c.release(other) : c.release_at(other, c.now() + c.random().uniform());
  }
  switch (c.random().below(9)) {
    case 0:
      return static_cast<void>(c.set_capacity(device, up_to(c, 6)));
    case 1:
      return c.set_priority(device, up_to(c, 3));
    case 2:
      return static_cast<void>(c.set_volume(other, up_to(c, 3)));
    case 3:
      return c.set_priority(other, up_to(c, 2));
    case 4:
      return c.chance(0.5) ? c.exclude(other) : c.destroy(other);
    case 5:
      if (state != State::excluded) c.delay(other);
      return;
    default:
      if (state != State::excluded) {
        c.set_direction(other, any_direction(c, other.device().node()));
      }
  }
}

void World::check() {
  std::map<std::string, std::int64_t> volume;
  std::map<std::string, std::int64_t> population;
  std::map<std::string, std::int64_t> candidates;
  for (const TransactionRef& each : handles) {
    if (!each.exists() || each.state() == State::excluded) continue;
    std::vector<DeviceRef> held = nodes_above[each.serial()];
    held.push_back(each.device());
    for (const DeviceRef& device : held) {
      volume[device.name()] += each.volume();
      ++population[device.name()];
    }
    if (each.state() != State::waiting_start && each.state() != State::waiting_time) continue;
    ++candidates[each.direction().name()];
    const Place& target = *std::ranges::find(places, each.direction(), &Place::device);
    for (const DeviceRef& taker : target.takers) {
      const bool fits = (taker == each.device() || each.volume() <= taker.free_capacity()) &&
                        each.priority() <= taker.priority();
      ASSERT_TRUE(target.strict || !fits) << "one waits that " << taker.name() << " would admit";
    }
  }
  for (const Place& place : places) {
    const DeviceRef& device = place.device;
    ASSERT_GE(device.free_capacity(), 0) << device.name();
    ASSERT_EQ(device.capacity() - device.free_capacity(), volume[device.name()]) << device.name();
    ASSERT_EQ(device.population(), population[device.name()]) << device.name();
    ASSERT_EQ(device.candidates(), candidates[device.name()]) << device.name();
  }
}

struct Erratic {
  World* world;
  bool is_node;

  // Whole delays make many events simultaneous.
  static double pause(Visit& v) { return static_cast<double>(up_to(v, 2)); }

  Next<Erratic> start(Visit& v) const {
    if (v.chance(0.3)) world->meddle(v, v.transaction());
    if (v.chance(0.4)) return after<&Erratic::start>(pause(v));
    if (v.chance(0.05)) return suspend<&Erratic::start>();
    if (v.chance(0.03)) return v.chance(0.5) ? exclude() : destroy();
    if (is_node && v.chance(0.7)) {
      const DeviceRef inner = world->any_in(v, v.device());
      if (inner.admits(v.transaction())) {
        world->nodes_above[v.transaction().serial()].push_back(v.device());
        return go_down<&Erratic::back>(inner);
      }
    }
    if (v.chance(0.7)) v.set_direction(world->any_direction(v, v.node()));
    if (v.chance(0.5)) return finish().within<&Erratic::start>(pause(v));
    return finish();
  }

  Next<Erratic> back(Visit& v) const { return start(v); }

  void leaving(Visit& v) const {
    std::vector<DeviceRef>& above = world->nodes_above[v.transaction().serial()];
    if (!above.empty() && v.transaction().direction() == above.back()) above.pop_back();
    if (v.chance(0.1)) {
      static_cast<void>(v.set_capacity(world->any_in(v, v.node()), up_to(v, 6)));
    }
  }
};

struct Inspector {
  World* world;

  NextTick<Inspector> start(Context& c) const {
    world->check();
    world->meddle(c, {});
    world->check();
    if (testing::Test::HasFailure()) return end_replication();
    return after<&Inspector::start>(0.125);
  }
};

void add_level(Scheme& scheme, World& world, Stream& random, int depth) {
  const std::vector<DisciplineMaker> makers{nullptr, disciplines::lifo, disciplines::random,
                                            disciplines::by(&Job::work)};
  std::vector<DeviceRef> level;
  const std::size_t first = world.places.size();
  for (std::uint64_t count = 2 + random.below(3); count > 0; --count) {
    const DeviceOptions options{.capacity = static_cast<std::int64_t>(1 + random.below(5)),
                                .priority = static_cast<std::int64_t>(random.below(3)),
                                .discipline = makers[random.below(makers.size())],
                                .strict = random.below(4) == 0,
                                .waits = true};
    const std::string name = fmt::format("d{}", count);
    const bool is_node = depth < 2 && random.below(3) == 0;
    const Erratic process{&world, is_node};
    level.push_back(is_node ? scheme.node(name, process, options)
                            : scheme.queue(name, process, options));
    world.places.push_back({level.back(), {level.back()}, options.strict});
    if (is_node) add_level(scheme.inside(level.back()), world, random, depth + 1);
  }
  if (random.below(2) == 0) {
    scheme.represent({level[0], level[1]});
    world.places[first].takers.push_back(level[1]);
  }
}

using RandomModels = Bench;

TEST_F(RandomModels, KeepTheInvariants) {
  job_options.levels = 2;
  order.length = {.warmup = 10, .duration = 100};
  double completed = 0;
  for (std::uint64_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world;
    order.seed.seed = seed;
    run([&](Scheme& m) {
      world = {.jobs = jobs};
      Stream random(order.seed, "model", "shape");
      add_level(m, world, random, 0);
      m.activate(m.generator("inspector", Inspector{&world}));
    });
    double at_the_top = 0;
    for (const auto& [name, value] : metrics) {
      if (std::isnan(value)) continue;
      EXPECT_GE(value, 0) << name;
      EXPECT_TRUE(!name.ends_with(".utilization") || value <= 1) << name << " is " << value;
      if (name.ends_with(".queue_length")) {
        EXPECT_LE(value, metrics.at(name.substr(0, name.rfind('.')) + ".population") + 1e-9);
      }
      if (name.starts_with('d') && name.substr(2) == ".population") at_the_top += value;
    }
    EXPECT_LE(at_the_top, metrics.at("system.population") + 1e-9);
    completed += metrics.at("job.completed");
  }
  EXPECT_GT(completed, 1000);
}

}  // namespace
}  // namespace scheme_tests

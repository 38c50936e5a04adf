// Written against qfarm 1.0, and never to be changed: every 1.x must build it as it is.

#include <algorithm>
#include <stdexcept>

#include "qfarm/kernel/modelling.hpp"

namespace frozen {
using namespace qfarm::modelling;

// A law

struct Rayleigh : Distribution {
  explicit Rayleigh(double scale) : scale(scale) {}

  double draw(Stream& stream, std::uint64_t /*index*/) const override {
    return scale * repeatable::pow(-2 * repeatable::log(1 - stream.uniform()), 0.5);
  }
  LawFacts facts() const override { return {.mean = scale * 1.2533141373155003, .least = 0}; }

  double scale;
};

Law rayleigh(const LawArguments& given) {
  if (!given.contains("scale") || !(given.at("scale") > 0)) {
    throw std::invalid_argument("needs a scale above 0");
  }
  return Law(std::make_shared<Rayleigh>(given.at("scale")));
}

// Disciplines

struct Favourite : RankingDiscipline {
  explicit Favourite(std::string type) : type(std::move(type)) {}

  double rank(const Candidate& request) override { return request.type() == type ? 0 : 1; }
  bool interrupts() const override { return true; }

  std::string type;
};

DisciplineMaker read_favourite(const Settings& device) {
  return [type = device.text("favourite")] { return std::make_unique<Favourite>(type); };
}

struct HighestRatio : ChoosingDiscipline {
  std::size_t choose(std::span<const Candidate> waiting) override {
    const auto ratio = [](const Candidate& c) { return (c.now() - c.arrival()) / c.service(); };
    return static_cast<std::size_t>(std::ranges::max_element(waiting, {}, ratio) - waiting.begin());
  }
};

struct Lottery : ChoosingDiscipline {
  std::size_t choose(std::span<const Candidate> waiting) override {
    return random().below(waiting.size());
  }
};

// A kind of element: deals requests to its outputs in turn, each after that output's delay.

struct Dealer {
  struct Hand {
    std::size_t output;
  };

  std::vector<DeviceRef> outputs;
  std::vector<double> delays;
  CounterRef dealt;
  std::size_t turn = 0;

  Next<Dealer> start(Visit& v) {
    return after<&Dealer::deal>(delays[v.attach(Hand{turn++ % outputs.size()}).output]);
  }
  Next<Dealer> deal(Visit& /*v*/, const Hand& hand) const { return move_to(outputs[hand.output]); }
  void leaving(Visit& /*v*/) const { dealt.add(); }
};

void dealer(Part& part) {
  part.require("delays");
  const Dealer process{part.outputs("to"), part.numbers("delays", {}), part.counter("dealt")};
  if (process.delays.size() != process.outputs.size()) {
    part.refuse("delays", "needs one number for each output");
  }
  part.entry(part.server("", process, {.capacity = unlimited}));
}

// A whole model: patients wait for a ward's one bed until they give up, and an alarm stops it.

struct Patient {
  double need = 0;
};

struct Door {
  std::vector<double> needs;
  Transactions<Patient> patients;
  DeviceRef hall;
  std::size_t made = 0;

  NextTick<Door> start(Context& c) {
    c.send(c.create(patients, {needs[made]}), hall);
    return ++made < needs.size() ? after<&Door::start>(1) : suspend<&Door::start>();
  }
};

struct Hall {
  DeviceRef ward;
  Law patience;
  CounterRef gone;

  Next<Hall> start(Visit& v) const {
    return move_to(ward).within<&Hall::give_up>(v.draw(patience));
  }
  Next<Hall> give_up(Visit& /*v*/) const {
    gone.add();
    return destroy();
  }
};

struct Bed {
  TimeAverageRef taken;
  TransactionRef patient = {};

  Next<Bed> start(Visit& v, const Patient& own) {
    patient = v.transaction();
    taken.change(+1);
    return after<&Bed::done>(own.need);
  }
  Next<Bed> done(Visit& v) const {
    taken.change(-1);
    v.set_direction(v.node());
    return finish();
  }
};

struct Ward {
  TallyRef stays;
  Component<DeviceOf<Bed>> beds = {};

  Next<Ward> start(Visit& v) const { return go_down<&Ward::back>(beds.in(v.device())); }
  Next<Ward> back(Visit& v) const {
    stays.add(v.now() - v.transaction().arrival());
    return leave();
  }
};

struct Alarm {
  DeviceOf<Bed> bed;
  double length;

  NextTick<Alarm> start(Context& c) const {
    c.delay(bed->patient);
    return after<&Alarm::clear>(length);
  }
  NextTick<Alarm> clear(Context& c) const {
    if (bed->patient.state() != State::delayed) c.fail("the patient went on");
    c.release(bed->patient);
    return suspend<&Alarm::start>();
  }
};

void clinic(Scheme& model) {
  const auto patients = model.transactions<Patient>("patient", {.levels = 1});
  const DisciplineMaker order = model.flag("shortest_first", false)
                                    ? disciplines::by(&Patient::need)
                                    : model.discipline("order", "fifo");
  const auto ward = model.node("ward", Ward{model.tally("stay")}, {.discipline = order});
  Scheme& inside = model.inside(ward);
  const auto bed = inside.server("bed", Bed{inside.time_average("taken")});
  ward->beds = bed.component();
  model.activate(inside.generator("alarm", Alarm{bed, model.positive("alarm", 2)}), 0.5);
  const Hall waiting{ward, model.law("patience", laws::constant(100)), model.counter("gone")};
  const auto hall = model.queue("hall", waiting, {.capacity = model.whole("seats", 10, 1)});
  model.declare_flow(hall, outside, patients);
  model.activate(model.generator("door", Door{model.numbers("needs", {4, 3, 1}), patients, hall}));
}

}  // namespace frozen

QFARM_PLUGIN(registry) {
  using namespace frozen;
  registry.add(LawKind{"rayleigh", {"scale"}, {}, "rayleigh(2)", rayleigh});
  registry.add(DisciplineKind{"favourite", {"favourite"}, read_favourite});
  registry.add(plain_discipline("hrrn", [] { return std::make_unique<HighestRatio>(); }));
  registry.add(plain_discipline("lottery", [] { return std::make_unique<Lottery>(); }));
  registry.add(element_kind("dealer", dealer));
  registry.add(ModelKind{"clinic", clinic});
}

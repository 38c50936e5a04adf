// A computing centre on two levels. Jobs share one queue for several hosts. On a host a job splits
// into tasks for its processors, and is done when all of them are. Hosts fail and are repaired.
// docs/cpp-tutorial.md goes through this file.

#include "qfarm/kernel/modelling.hpp"

namespace computing_centre {
using namespace qfarm::modelling;

struct Job {
  std::int64_t tasks_left = 0;
};

struct Task {
  TransactionOf<Job> job;
  double work = 0;
};

struct Users {
  Law interval;
  Transactions<Job> jobs;
  DeviceRef backlog;

  NextTick<Users> start(Context& c) const { return after<&Users::submit>(c.draw(interval)); }

  NextTick<Users> submit(Context& c) const {
    c.send(c.create(jobs), backlog);
    return after<&Users::submit>(c.draw(interval));
  }
};

struct Host {
  DeviceRef monitor = {};

  Next<Host> start(Visit& /*v*/) const { return go_down<&Host::done>(monitor); }
  Next<Host> done(Visit& /*v*/) const { return leave(); }
};

struct Monitor {
  std::int64_t tasks_per_job;
  Law work;
  Transactions<Task> tasks;
  DeviceRef ready;

  Next<Monitor> start(Visit& v, Job& job) const {
    job.tasks_left = tasks_per_job;
    const TransactionOf<Job> parent(v.transaction());
    for (std::int64_t i = 0; i < tasks_per_job; ++i) {
      v.send(v.create(tasks, {parent, v.draw(work)}), ready);
    }
    return suspend<&Monitor::gathered>();
  }

  Next<Monitor> gathered(Visit& v) const { return move_to(v.node()); }
};

struct Cpu {
  TransactionRef running = {};

  Next<Cpu> start(Visit& v, const Task& task) {
    running = v.transaction();
    return after<&Cpu::done>(task.work);
  }

  Next<Cpu> done(Visit& v, const Task& task) const {
    if (--task.job->tasks_left == 0) v.release(task.job);
    return leave();
  }
};

struct Faults {
  Law uptime;
  Law repair_time;
  std::vector<DeviceOf<Cpu>> cpus;
  TimeAverageRef down;

  NextTick<Faults> start(Context& c) const { return after<&Faults::fail>(c.draw(uptime)); }

  NextTick<Faults> fail(Context& c) const {
    down.set(1);
    for (const auto& cpu : cpus) {
      c.set_priority(cpu, 0);
      if (cpu->running.exists()) c.delay(cpu->running);
    }
    return after<&Faults::repair>(c.draw(repair_time, "repair"));
  }

  NextTick<Faults> repair(Context& c) const {
    down.set(0);
    for (const auto& cpu : cpus) {
      if (cpu->running.exists()) c.release(cpu->running);
      c.set_priority(cpu, 1);
    }
    return after<&Faults::fail>(c.draw(uptime));
  }
};

void build(Scheme& model) {
  const auto host_count = model.whole("hosts", 3, 1);
  const auto slots = model.whole("slots", 2, 1);
  const auto cpu_count = model.whole("cpus", 4, 1);
  const auto tasks_per_job = model.whole("tasks", 4, 1);
  const Law interval = laws::exponential(1 / model.positive("arrival_rate", 1.2));
  const Law work = model.law("work", laws::exponential(1));
  const Law uptime = model.law("uptime", laws::exponential(200));
  const Law repair_time = model.law("repair_time", laws::exponential(10));

  const auto jobs = model.transactions<Job>("job", {.levels = 1});
  const auto tasks = model.transactions<Task>("task", {.priority = 1});

  const auto hosts = model.nodes("host", host_count, Host{}, {.capacity = slots});
  for (const auto& host : hosts) {
    Scheme& inside = model.inside(host);
    const auto cpus = inside.servers("cpu", cpu_count, Cpu{}, {.priority = 1});
    const auto ready = inside.queue("ready", Forward{inside.represent(cpus)},
                                    {.capacity = unlimited, .priority = 1});
    host->monitor = inside.server("monitor", Monitor{tasks_per_job, work, tasks, ready},
                                  {.capacity = unlimited});
    const Faults faults{uptime, repair_time, cpus, inside.time_average("down")};
    model.activate(inside.generator("faults", faults));
  }
  const auto backlog =
      model.queue("backlog", Forward{model.represent(hosts)}, {.capacity = unlimited});
  model.activate(model.generator("users", Users{interval, jobs, backlog}));
}

}  // namespace computing_centre

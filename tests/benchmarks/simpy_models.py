"""The four studies in SimPy's usual style, each measuring only what its study is checked by.

simpy_models.py NAME UNITS    prints the CPU nanoseconds a unit, and that measure
"""

import random
import sys
import time
from collections.abc import Callable, Generator

import simpy

Process = Generator[simpy.Event, None, None]


def serve(env: simpy.Environment, station: simpy.Resource, mean: float) -> Process:
    with station.request() as turn:
        yield turn
        yield env.timeout(random.expovariate(1 / mean))


def open_line(rate: float, stations: int, channels: int, units: int) -> float:
    env = simpy.Environment()
    line = [simpy.Resource(env, channels) for _ in range(stations)]
    customers = units // stations
    total = 0.0

    def customer() -> Process:
        nonlocal total
        born = env.now
        for station in line:
            yield from serve(env, station, 1)
        total += env.now - born

    def source() -> Process:
        for _ in range(customers):
            yield env.timeout(random.expovariate(rate))
            env.process(customer())

    env.process(source())
    env.run()
    return total / customers


def central(units: int) -> float:
    env = simpy.Environment()
    cpu, *disks = (simpy.Resource(env) for _ in range(4))
    services = cpu_services = 0

    def job() -> Process:
        nonlocal services, cpu_services
        while services < units:
            yield from serve(env, cpu, 0.02)
            services += 1
            cpu_services += 1
            if random.random() >= 0.1:
                yield from serve(env, random.choice(disks), 0.06)
                services += 1

    for _ in range(20):
        env.process(job())
    env.run()
    return cpu_services / env.now


MODELS: dict[str, Callable[[int], float]] = {
    "mm1": lambda units: open_line(0.9, 1, 1, units),
    "tandem": lambda units: open_line(0.8, 10, 1, units),
    "central": central,
    "wide": lambda units: open_line(9000, 1, 10_000, units),
}

if __name__ == "__main__":
    random.seed(1)
    count = int(sys.argv[2])
    start = time.process_time()
    measure = MODELS[sys.argv[1]](count)
    print(1e9 * (time.process_time() - start) / count, measure)

#include "qfarm/kernel/random/ziggurat.hpp"

#include <numbers>

// The compiler works the tables out from + - * / alone, so no library or processor affects them.
namespace qfarm::detail {
namespace {

// For x in (0, 1].
constexpr double compile_time_log(double x) {
  int doublings = 0;
  for (; x < 0.7; ++doublings) x *= 2;
  const double z = (x - 1) / (x + 1);
  double sum = 0;
  for (int power = 29; power >= 1; power -= 2) sum = sum * z * z + 1.0 / power;
  return 2 * z * sum - doublings * std::numbers::ln2;
}

// For x in (0.01, 100).
constexpr double compile_time_sqrt(double x) {
  double root = 1;
  for (int round = 0; round < 12; ++round) root = (root + x / root) / 2;
  return root;
}

// `edge` is where the tail must start for the top layer to end at height 1.
template <class Inverse>
constexpr Ziggurat stack_layers(double edge, double edge_height, double tail_area,
                                Inverse width_at) {
  const double area = edge * edge_height + tail_area;
  Ziggurat table;
  table.width[0] = area / edge_height;
  table.width[1] = edge;
  table.height[1] = edge_height;
  for (std::size_t i = 2; i < Ziggurat::layers; ++i) {
    table.height[i] = table.height[i - 1] + area / table.width[i - 1];
    table.width[i] = width_at(table.height[i]);
  }
  table.height[Ziggurat::layers] = 1;
  for (std::size_t i = 0; i < Ziggurat::layers; ++i) {
    table.layer[i] = {static_cast<std::uint64_t>(table.width[i + 1] / table.width[i] * 0x1p53),
                      table.width[i] * 0x1p-53};
  }
  return table;
}

}  // namespace

constinit const Ziggurat exponential_ziggurat =
    stack_layers(7.69711747013105, 0.0004541343538414966, 0.0004541343538414966,
                 [](double height) { return -compile_time_log(height); });

constinit const Ziggurat normal_ziggurat =
    stack_layers(3.654152885361009, 0.001260285930498598, 0.00032339576466332173,
                 [](double height) { return compile_time_sqrt(-2 * compile_time_log(height)); });

}  // namespace qfarm::detail

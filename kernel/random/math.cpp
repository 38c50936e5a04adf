#include "qfarm/kernel/random/math.hpp"

#include <sleef.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace qfarm::repeatable {
namespace {

// From the highest power down.
using Polynomial7 = std::array<double, 8>;

double ratio_of_polynomials(const Polynomial7& top, const Polynomial7& bottom, double x) {
  double above = 0;
  double below = 0;
  for (std::size_t i = 0; i < top.size(); ++i) {
    above = above * x + top[i];
    below = below * x + bottom[i];
  }
  return above / below;
}

// The lower tail of a gamma law over x^shape e^-x / Gamma(shape). Quick for x below shape + 1.
double gamma_series(double shape, double x) {
  double term = 1 / shape;
  double sum = term;
  for (int n = 1; term > sum * 1e-16; ++n) {
    term *= x / (shape + n);
    sum += term;
  }
  return sum;
}

// The upper tail in the same unit, by Lentz's method. Quick for x above shape + 1.
double gamma_fraction(double shape, double x) {
  double b = x + 1 - shape;
  double c = 1e300;
  double d = 1 / b;
  double value = d;
  for (int n = 1; n < 10'000; ++n) {
    const double a = n * (shape - n);
    b += 2;
    d = 1 / (a * d + b);
    c = b + a / c;
    value *= c * d;
    if (std::abs(c * d - 1) < 1e-15) break;
  }
  return value;
}

double wilson_hilferty(double shape, double probability) {
  const double root = 1 - 1 / (9 * shape) + normal_quantile(probability) / (3 * std::sqrt(shape));
  return shape * root * root * root;
}

}  // namespace

// Only SLEEF's "cinz" functions promise the same bits everywhere.
double log(double x) { return Sleef_cinz_logd1_u10purec(x); }
double log1p(double x) { return Sleef_cinz_log1pd1_u10purec(x); }
double exp(double x) { return Sleef_cinz_expd1_u10purec(x); }
double expm1(double x) { return Sleef_cinz_expm1d1_u10purec(x); }
double pow(double base, double exponent) { return Sleef_cinz_powd1_u10purec(base, exponent); }
double log_gamma(double x) { return Sleef_cinz_lgammad1_u10purec(x); }
double normal_tail(double x) { return Sleef_cinz_erfcd1_u15purec(x / std::numbers::sqrt2) / 2; }

// Wichura's algorithm AS 241. Boost's would call the C library's log.
double normal_quantile(double probability) {
  const double offset = probability - 0.5;
  if (std::abs(offset) <= 0.425) {
    return offset * ratio_of_polynomials(
                        {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853,
                         45921.953931549871457, 13731.693765509461125, 1971.5909503065514427,
                         133.14166789178437745, 3.387132872796366608},
                        {5226.495278852854561, 28729.085735721942674, 39307.89580009271061,
                         21213.794301586595867, 5394.1960214247511077, 687.1870074920579083,
                         42.313330701600911252, 1},
                        0.180625 - offset * offset);
  }
  const double depth = std::sqrt(-log(std::min(probability, 1 - probability)));
  const double size =
      depth <= 5 ? ratio_of_polynomials(
                       {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
                        1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
                        4.6303378461565452959, 1.42343711074968357734},
                       {1.05075007164441684324e-9, 5.475938084995344946e-4,
                        0.0151986665636164571966, 0.14810397642748007459, 0.68976733498510000455,
                        1.6763848301838038494, 2.05319162663775882187, 1},
                       depth - 1.6)
                 : ratio_of_polynomials(
                       {2.01033439929228813265e-7, 2.71155556874348757815e-5,
                        0.0012426609473880784386, 0.026532189526576123093, 0.29656057182850489123,
                        1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772},
                       {2.04426310338993978564e-15, 1.4215117583164458887e-7,
                        1.8463183175100546818e-5, 7.868691311456132591e-4, 0.0148753612908506148525,
                        0.13692988092273580531, 0.59983220655588793769, 1},
                       depth - 5);
  return offset < 0 ? -size : size;
}

double gamma_quantile(double shape, double probability) {
  const double guess = wilson_hilferty(shape, probability);
  if (shape > 1e5) return guess;  // off by less than 1e-7 in probability

  // The first term of the series gives a lower bound, which is exact for tiny values.
  const double log_norm = log_gamma(shape);
  double log_x = (log(probability) + log_norm + log(shape)) / shape;
  if (log_x < -40) return exp(log_x);
  if (guess > 0) log_x = std::max(log_x, log(guess));

  // The logarithm of either tail is concave in log x, so Newton's method converges from anywhere.
  for (int round = 0; round < 100; ++round) {
    const double x = exp(log_x);
    const double slope = exp(shape * log_x - x - log_norm);
    const bool by_series = x < shape + 1;
    const double near = slope * (by_series ? gamma_series(shape, x) : gamma_fraction(shape, x));
    const bool lower = probability < 0.5;
    const double tail = lower == by_series ? near : 1 - near;
    const double step = log(tail / (lower ? probability : 1 - probability)) * tail / slope;
    log_x += std::min(lower ? -step : step, 1.0);
    if (std::abs(step) < 1e-8) break;
  }
  return exp(log_x);
}

}  // namespace qfarm::repeatable

#pragma once

/// Functions that give the same bits on every processor, unlike those of <cmath>. Its `sqrt`,
/// `floor`, `ceil`, `round` and `abs` are exact, and need no counterpart.
namespace qfarm::repeatable {

double log(double x);
double log1p(double x);
double exp(double x);
double expm1(double x);
double pow(double base, double exponent);
double log_gamma(double x);

/// The probability that a standard normal variable is above `x`.
double normal_tail(double x);

/// The value that a standard normal variable stays below with `probability`.
double normal_quantile(double probability);

/// The same for a gamma variable of scale 1.
double gamma_quantile(double shape, double probability);

}  // namespace qfarm::repeatable

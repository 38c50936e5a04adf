#pragma once

/// Elementary functions that give the same bits on every processor, unlike those of <cmath>.
namespace qfarm::repeatable {

double log(double x);
double exp(double x);
double pow(double base, double exponent);

}  // namespace qfarm::repeatable

// Prints the number of points of the study that it is given.

#include <cstdio>
#include <qfarm/experiment/study/study.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%zu\n", qfarm::Study::load(argv[1], {}, qfarm::standard_registry()).point_count());
}

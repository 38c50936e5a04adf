#pragma once

#include "qfarm/experiment/store/catalogue.hpp"
#include "qfarm/experiment/store/sheets.hpp"

namespace qfarm {

inline constexpr int results_format_version = 1;

/// Writes the root attributes but `complete`, the axes `point` and `metric`, and the factors.
void write_catalogue_head(const Catalogue& catalogue, const hdf5::File& file, Sheets& sheets);
/// Writes the rest. It is of least interest to people, and so comes last in the file.
void write_catalogue_tail(const Catalogue& catalogue, Sheets& sheets);

/// Throws Refusal if the parts do not fit together.
Catalogue read_catalogue(const hdf5::File& file, const std::filesystem::path& path);

}  // namespace qfarm

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace qfarm::diagrams {

/// Any text, for use inside an HTML-like label of Graphviz.
std::string escaped(std::string_view text);

/// A label, in its angle brackets: `title`, and below it the notes in short, smaller lines.
std::string label(std::string_view title, const std::vector<std::string>& notes = {});
/// The same without the brackets.
std::string label_text(std::string_view title, const std::vector<std::string>& notes);

/// The opening of a graph, with the fonts that all diagrams share.
std::string preamble(std::string_view name);

/// "disk[0]" for "site[2].disk[0]".
std::string_view local_name(std::string_view name);

}  // namespace qfarm::diagrams

#pragma once

#include <iostream>
#include <map>
#include <string>
#include <utility>

namespace bench {

/// One measurement, as the Python driver reads it.
using Figures = std::map<std::string, double>;

inline void print_json(const Figures& figures) {
  const char* separator = "{";
  for (const auto& [name, value] : figures) {
    std::cout << std::exchange(separator, ", ") << '"' << name << "\": " << value;
  }
  std::cout << "}" << std::endl;
}

}  // namespace bench

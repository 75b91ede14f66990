#include <cstdio>
#include <exception>

#include "program/log_stream.hpp"
#include "program/serve.hpp"
#include "program/settings.hpp"

int main(int argc, char** argv) {
  using namespace tickheap::program;
  try {
    if (const auto settings = read_settings(argc, argv)) serve(*settings);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tickheap: %s\n", escaped(error.what()).c_str()));
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}

#pragma once

#include "program/settings.hpp"

namespace tickheap::program {

/// Serves until SIGTERM or SIGINT. What it throws names the cause. Pre: no other thread exists.
void serve(const Settings& settings);

}  // namespace tickheap::program

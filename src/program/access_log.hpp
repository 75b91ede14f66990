#pragma once

#include <string>

#include "program/settings.hpp"

namespace tickheap::program {

/// One request, as a line without its end.
std::string access_line(const http::RequestRecord& record, AccessFormat format);

}  // namespace tickheap::program

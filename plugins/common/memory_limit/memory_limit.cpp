#include "memory_limit/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include <dialgym/error.hpp>
#include <dialgym/numbers.hpp>

namespace dialgym {
namespace {

constexpr double bytes_per_gib = 1 << 30;

struct Limit {
  double bytes;
  const char* source;
};

double get_configured_limit() {
  const char* variable = std::getenv("DIALGYM_MEMORY_LIMIT_GIB");
  const std::string_view text = variable == nullptr ? "" : variable;
  if (text.empty()) return default_memory_limit_gib * bytes_per_gib;
  const double gib = parse_number<double>(text).value_or(0);
  if (!(gib > 0)) {
    throw BadInput("DIALGYM_MEMORY_LIMIT_GIB is {:?}; expected a positive number of GiB", text);
  }
  return gib * bytes_per_gib;
}

double get_resource_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return static_cast<double>(limit.rlim_cur);
}

Limit get_lowest_limit() {
  const auto page_size = static_cast<double>(sysconf(_SC_PAGESIZE));
  double mapped_pages = 0;
  double data_pages = 0;
  double ignored = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> ignored >> ignored >> ignored >> ignored >> data_pages;
  return std::ranges::min(
      {Limit{get_configured_limit(), "DIALGYM_MEMORY_LIMIT_GIB"},
       Limit{static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page_size, "the physical memory"},
       Limit{get_resource_limit(RLIMIT_AS) - (mapped_pages * page_size), "the unused part of ulimit -v"},
       Limit{get_resource_limit(RLIMIT_DATA) - (data_pages * page_size), "the unused part of ulimit -d"}},
      {}, &Limit::bytes);
}

}  // namespace

void check_memory_limit(double estimated_bytes, std::string_view cause) {
  const Limit limit = get_lowest_limit();
  if (estimated_bytes <= limit.bytes) return;
  throw BadInput(
      "{}: an estimated {:.2f} GiB of memory exceeds the limit of {:.2f} GiB ({}); lower these values or raise "
      "the limit",
      cause, estimated_bytes / bytes_per_gib, limit.bytes / bytes_per_gib, limit.source);
}

}  // namespace dialgym

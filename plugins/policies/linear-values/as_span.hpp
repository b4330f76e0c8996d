#pragma once

#include <cstddef>
#include <span>

namespace dialgym::linear {

// The coefficients of a contiguous Eigen object.
auto as_span(auto&& matrix) { return std::span(matrix.data(), static_cast<std::size_t>(matrix.size())); }

}  // namespace dialgym::linear

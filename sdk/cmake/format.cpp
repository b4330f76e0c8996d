// The one instantiation of std::vformat in a plugin; see dialgym/format.hpp.
#include <dialgym/format.hpp>

std::string dialgym::detail::format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

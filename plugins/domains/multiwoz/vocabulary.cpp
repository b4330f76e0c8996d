#include "multiwoz/vocabulary.hpp"

#include <dialgym/error.hpp>

namespace dialgym::multiwoz {

void TupleVocabulary::append(Tuple tuple) {
  Range& range = ranges_[tuple.domain][tuple.intent][tuple.slot];
  if (tuples_.size() == system_tuple_count || tuple.rank > max_rank) {
    throw BadInput("a vocabulary has more than {} tuples or a rank above {}", system_tuple_count, max_rank);
  }
  if (range.count++ == 0) range.first = static_cast<std::uint8_t>(tuples_.size());
  tuples_.push_back(tuple);
}

std::string TupleVocabulary::format_name(std::size_t index) const {
  const auto [intent, domain, slot, rank] = tuples_[index];
  const std::string unranked = intent == Intent::request ? "?" : "none";
  return format_text("{}/{}/{}/{}", schemas[domain].name, get_intent_name(intent), get_act_name(domain, slot),
                     rank == 0 ? unranked : std::to_string(rank));
}

}  // namespace dialgym::multiwoz

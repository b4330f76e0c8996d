// The input is a pickle, as the goal model is.
#include <dialgym/error.hpp>

#include "fuzzing/target.hpp"
#include "multiwoz/data/pickle.hpp"

namespace dialgym::fuzzing {

std::string name() { return "pickle"; }

// Python's pickle of ({"hotel": {"info": Counter(area=3, x=300)}}, {("a", "b"): 0.5}, (1, 2, 3, 4)), in protocol 3.
std::vector<std::string> examples() {
  using namespace std::string_literals;
  return {
      "\200\3}q\0X\5\0\0\0hotelq\1}q\2X\4\0\0\0infoq\3ccollections\nCounter\nq\4}q\5(X\4\0\0\0areaq\6K\3X\1\0\0\0xq\7M,"
      "\1u\205q\10Rq\tss}q\nX\1\0\0\0aq\13X\1\0\0\0bq\14\206q\rG?\340\0\0\0\0\0\0s(K\1K\2K\3K\4tq\16\207q\17."s};
}

bool accepts(std::string_view input) {
  try {
    const multiwoz::Pickle pickle(input);
    for (const multiwoz::PickleNode* node : pickle.get_root().values) {
      const multiwoz::PickleNode& counts = (*node)["hotel"]["info"];
      require(counts.keys.size() <= counts.values.size(), "every key has a value");
    }
  } catch (const BadInput&) {
    return false;
  }
  return true;
}

}  // namespace dialgym::fuzzing

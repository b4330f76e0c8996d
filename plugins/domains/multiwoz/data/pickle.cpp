#include "multiwoz/data/pickle.hpp"

#include <bit>
#include <cstdint>
#include <utility>

#include <dialgym/error.hpp>

namespace dialgym::multiwoz {
namespace {

void require_pickle(bool condition, std::string_view cause) {
  if (!condition) throw BadInput("invalid pickle: {}", cause);
}

}  // namespace

const PickleNode& PickleNode::operator[](std::string_view key) const {
  static const PickleNode empty;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (keys[index]->text == key) return *values[index];
  }
  return empty;
}

Pickle::Pickle(std::string_view bytes) : remaining_(bytes) {
  for (char opcode = 0; (opcode = read_bytes(1).front()) != '.';) execute_opcode(opcode);
  require_pickle(stack_.size() == 1, "expected one object on the stack at STOP");
}

void Pickle::execute_opcode(char opcode) {
  switch (opcode) {
    case '\x80':  // PROTO
      read_bytes(1);
      break;
    case '(':  // MARK
      marks_.push_back(stack_.size());
      break;
    case '}':  // EMPTY_DICT
    case ')':  // EMPTY_TUPLE
      push_node({});
      break;
    case 'X':  // BINUNICODE
      push_node({.text = read_bytes(read_integer(4))});
      break;
    case 'K':  // BININT1
    case 'M':  // BININT2
      push_node({.number = static_cast<double>(read_integer(opcode == 'K' ? 1 : 2))});
      break;
    case 'G':  // BINFLOAT, which is big-endian.
      push_node({.number = std::bit_cast<double>(std::byteswap(std::uint64_t{read_integer(8)}))});
      break;
    case '\x85':  // TUPLE1
    case '\x86':  // TUPLE2
    case '\x87':  // TUPLE3
      push_tuple(static_cast<std::size_t>(opcode - '\x84'));
      break;
    case 't':  // TUPLE
      push_tuple(pop_mark());
      break;
    case 's':  // SETITEM
      set_items(2);
      break;
    case 'u':  // SETITEMS
      set_items(pop_mark());
      break;
    case 'q':  // BINPUT
    case 'r':  // LONG_BINPUT
      require_pickle(read_integer(opcode == 'q' ? 1 : 4) == memo_.size(), "memo indexes are not consecutive");
      memo_.push_back(get_from_top(0));
      break;
    case 'h':    // BINGET
    case 'j': {  // LONG_BINGET
      const std::size_t index = read_integer(opcode == 'h' ? 1 : 4);
      require_pickle(index < memo_.size(), "a memo index is out of range");
      stack_.push_back(memo_[index]);
      break;
    }
    case 'c': {  // GLOBAL
      constexpr std::string_view counter = "collections\nCounter\n";
      require_pickle(remaining_.starts_with(counter), "it names a class other than collections.Counter");
      push_node({.text = read_bytes(counter.size())});
      break;
    }
    case 'R': {  // REDUCE: Counter(dict) is replaced by the dict.
      require_pickle(get_from_top(0)->values.size() == 1, "expected one argument of Counter");
      PickleNode dict = *get_from_top(0)->values.front();
      get_from_top(1) = &nodes_.emplace_back(std::move(dict));
      stack_.pop_back();
      break;
    }
    default:
      throw BadInput("invalid pickle: unsupported opcode {:#04x}", static_cast<std::uint8_t>(opcode));
  }
}

std::string_view Pickle::read_bytes(std::size_t count) {
  require_pickle(count <= remaining_.size(), "unexpected end of file");
  return std::exchange(remaining_, remaining_.substr(count)).substr(0, count);
}

// Little-endian.
std::size_t Pickle::read_integer(std::size_t byte_count) {
  std::size_t integer = 0;
  read_bytes(byte_count).copy(reinterpret_cast<char*>(&integer), byte_count);
  return integer;
}

// Returns the number of objects above the mark.
std::size_t Pickle::pop_mark() {
  require_pickle(!marks_.empty() && marks_.back() <= stack_.size(), "a MARK is missing");
  const std::size_t count = stack_.size() - marks_.back();
  marks_.pop_back();
  return count;
}

PickleNode*& Pickle::get_from_top(std::size_t depth) {
  require_pickle(depth < stack_.size(), "stack underflow");
  return stack_[stack_.size() - 1 - depth];
}

void Pickle::push_node(PickleNode node) { stack_.push_back(&nodes_.emplace_back(std::move(node))); }

void Pickle::push_tuple(std::size_t count) {
  PickleNode tuple;
  for (std::size_t depth = count; depth-- > 0;) tuple.values.push_back(get_from_top(depth));
  stack_.resize(stack_.size() - count);
  push_node(std::move(tuple));
}

// The top `count` objects are alternating keys and values of the dict below them.
void Pickle::set_items(std::size_t count) {
  PickleNode& dict = *get_from_top(count);
  for (std::size_t depth = count; depth >= 2; depth -= 2) {
    dict.keys.push_back(get_from_top(depth - 1));
    dict.values.push_back(get_from_top(depth - 2));
  }
  stack_.resize(stack_.size() - count);
}

}  // namespace dialgym::multiwoz

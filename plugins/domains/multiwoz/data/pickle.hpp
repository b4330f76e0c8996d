// Reads a pickle of containers, strings and numbers as data. Nothing in it is executed.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

namespace dialgym::multiwoz {

struct PickleNode {
  std::string_view text{};                  // Of a string.
  double number = 0;                        // Of an integer or a float.
  std::vector<const PickleNode*> keys{};    // Of a dict, in insertion order.
  std::vector<const PickleNode*> values{};  // Of a dict or a tuple.

  // A dict's value for a string key, or an empty node.
  const PickleNode& operator[](std::string_view key) const;
};

// Supports the opcodes of protocol 3 that the goal model uses. A collections.Counter is read as a dict.
class Pickle {
 public:
  // `bytes` must outlive the object. Throws BadInput for any other opcode or class, and for a malformed pickle.
  explicit Pickle(std::string_view bytes);

  const PickleNode& get_root() const { return *stack_.back(); }

 private:
  void execute_opcode(char opcode);
  std::string_view read_bytes(std::size_t count);
  std::size_t read_integer(std::size_t byte_count);
  std::size_t pop_mark();
  PickleNode*& get_from_top(std::size_t depth);
  void push_node(PickleNode node);
  void push_tuple(std::size_t count);
  void set_items(std::size_t count);

  std::string_view remaining_;
  std::deque<PickleNode> nodes_;
  std::vector<PickleNode*> stack_, memo_;
  std::vector<std::size_t> marks_;
};

}  // namespace dialgym::multiwoz

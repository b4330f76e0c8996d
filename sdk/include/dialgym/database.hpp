// A task's database, for a policy that chooses full acts; see abi/acts.h.
#pragma once

#include <exception>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "abi/acts.h"
#include "error.hpp"

namespace dialgym {

// Thread-safe. Copies are valid as long as the policy is.
class TaskDatabase {
 public:
  using Row = std::map<std::string, std::string, std::less<>>;

  TaskDatabase() = default;
  explicit TaskDatabase(dg_database database) : database_(database) {}

  // Calls visit(std::span<const dg_field>) for each matching row, until it returns false.
  template <class Visitor>
  void visit_rows(std::span<const dg_field> constraints, Visitor visit) const {
    if (database_.query == nullptr) throw BadInput("only a policy with DG_CHOOSES_ACTS can query the database");
    struct Context {
      Visitor* visit;
      std::exception_ptr exception{};
    } context{&visit};
    const auto add = [](void* pointer, const dg_field* fields, std::size_t count) noexcept -> bool {
      auto& [visitor, exception] = *static_cast<Context*>(pointer);
      try {
        return (*visitor)(std::span(fields, count));
      } catch (...) {
        exception = std::current_exception();
        return false;
      }
    };
    dg_error error{};
    const dg_status status =
        database_.query(database_.task, constraints.data(), constraints.size(), {&context, add}, &error);
    if (context.exception) std::rethrow_exception(context.exception);
    if (status == DG_BAD_INPUT) throw BadInput("{}", error.message);
    if (status != DG_OK) throw std::runtime_error(error.message);
  }

  // query({{"food", "thai"}}). A template, so that only its callers compile it.
  template <class Constraints = std::initializer_list<dg_field>>
  std::vector<Row> query(const Constraints& constraints) const {
    std::vector<Row> rows;
    visit_rows(constraints, [&](auto fields) {
      auto& row = rows.emplace_back();
      for (const dg_field field : fields) row.emplace(field.name, field.value);
      return true;
    });
    return rows;
  }

 private:
  dg_database database_{};
};

}  // namespace dialgym

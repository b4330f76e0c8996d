#include "executor.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include <dialgym/error.hpp>

#include "agent.hpp"
#include "platform/runtime/support/parallel.hpp"

namespace dialgym::host {
namespace {

dg_status run_plugin_loop(std::size_t thread_count, std::size_t count, dg_loop_body body, dg_error* error) {
  return dialgym::detail::guarded(error, [&] {
    parallel_for(count, thread_count, [&](std::size_t index) {
      dg_error body_error;
      body_error.message[0] = '\0';
      const dg_status status = body.call(body.context, index, &body_error);
      if (status == DG_OK) return;
      const std::string message(body_error.message, std::ranges::find(body_error.message, '\0'));
      if (status == DG_BAD_INPUT) throw BadInput("{}", message);
      throw std::runtime_error(message);
    });
  });
}

}  // namespace

dg_executor make_executor(std::size_t thread_count) {
  const std::size_t core_count = get_core_count();
  return {thread_count == 0 ? core_count : std::min(thread_count, core_count), run_plugin_loop};
}

void set_executor(Agent& agent, std::size_t thread_count) {
  if (const auto* functions = agent.plugin().extension<dg_parallel_functions>(DG_EXTENSION_PARALLEL)) {
    functions->set_executor(agent.handle(), make_executor(thread_count));
  }
}

}  // namespace dialgym::host

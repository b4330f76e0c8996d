// A domain through its C ABI, with the observation and the mask written at each step.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include <dialgym/abi/env.h>
#include <dialgym/abi/expert.h>
#include <dialgym/abi/plugin.h>
#include <dialgym/random.hpp>

namespace dialgym::benchmarks {

inline const dg_plugin& load_plugin(const char* path) {
  return *reinterpret_cast<decltype(&dialgym_entry)>(dlsym(dlopen(path, RTLD_NOW), "dialgym_entry"))()->plugins[0];
}

inline const dg_domain_functions& load_domain(const char* path) {
  return *static_cast<const dg_domain_functions*>(load_plugin(path).functions);
}

class Environment {
 public:
  Environment(const dg_domain_functions& abi, const dg_task* task)
      : abi_(abi),
        observation_(abi.spec(task)->observation->width),
        mask_(abi.spec(task)->action_count),
        allowed_(mask_.size()) {
    dg_env* env = nullptr;
    abi.create_env(task, &env, &error_);
    env_ = {env, abi.destroy_env};
    reset();
  }

  // Takes any allowed action, and starts the next dialogue if that ends this one.
  void step() {
    std::size_t count = 0;
    for (std::int32_t action = 0; const std::uint8_t is_allowed : mask_) {
      allowed_[count] = action++;
      count += is_allowed;
    }
    dg_outcome outcome;
    if (abi_.step(env_.get(), allowed_[random_.below(count)], view(), &outcome, &error_) != DG_OK) std::abort();
    if (outcome.done) reset();
  }

  void step(const dg_expert_functions& expert) {
    dg_outcome outcome;
    std::int32_t nearest = DG_NONE;
    if (expert.step(env_.get(), view(), &outcome, &nearest, &error_) != DG_OK) std::abort();
    if (outcome.done) reset();
  }

 private:
  dg_view view() { return {observation_.data(), mask_.data()}; }
  void reset() { abi_.reset(env_.get(), random_(), view(), &error_); }

  const dg_domain_functions& abi_;
  std::unique_ptr<dg_env, void (*)(dg_env*)> env_{nullptr, nullptr};
  std::vector<float> observation_;
  std::vector<std::uint8_t> mask_;
  std::vector<std::int32_t> allowed_;
  Random random_{1};
  dg_error error_{};
};

}  // namespace dialgym::benchmarks

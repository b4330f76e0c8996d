#include "crash_handler.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>

#include "platform/runtime/loader/plugin.hpp"

namespace dialgym::host::cli {
namespace {

void report_crash(int signal) {
  const Plugin* plugin = Plugin::get_active();
  if (plugin == nullptr) {
    std::raise(signal);
    return;
  }
  for (const char* part : {"error: ", plugin->title().c_str(), " crashed: ", sigdescr_np(signal), "\n"}) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
  }
  _exit(1);
}

}  // namespace

void install_crash_handler() {
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  action.sa_handler = report_crash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

}  // namespace dialgym::host::cli

#include "platform/doctor/doctor.hpp"

#include "commands.hpp"

namespace dialgym::host::cli {
namespace {

struct DoctorArguments {
  bool full = false;
};

void execute_doctor(const DoctorArguments& arguments) {
  if (!check_installation(arguments.full)) throw CLI::RuntimeError(1);
}

}  // namespace

void add_doctor(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "doctor", "Show the plugins, data and libraries found, and what is wrong", execute_doctor);
  command.add_flag("--full", arguments.full, "Also load LibTorch and the built-in plugins that use it");
}

}  // namespace dialgym::host::cli


#include <nlohmann/json.hpp>

#include <dialgym/bleu.hpp>
#include <dialgym/format.hpp>

#include "generation.hpp"

namespace dialgym::host {

std::string format_generation_summary(const Json& report) {
  std::string text;
  for (const Json& dialogue : report["dialogues"]) {
    for (const Json& name : dialogue) text += (&name == &dialogue.front() ? "" : " ") + name.get<std::string>();
    text += '\n';
  }
  const Json& held_out = report["held_out"];
  const auto format_oracle_cell = [](const Json& metrics) {
    return metrics.contains("oracle_nll") ? format_text("{:12.3f}", metrics["oracle_nll"].get<double>()) : "";
  };
  text += format_text("{}{} samples of {} on {}, against {} held-out dialogues\n", text.empty() ? "" : "\n",
                      dump_json(report["count"]), report["policy"].get<std::string>(),
                      report["task"].get<std::string>(), dump_json(held_out["count"]));
  text += format_text("{:16}  length  BLEU-2  BLEU-4  self-BLEU-2  self-BLEU-4  held-out NLL{}\n", "after",
                      held_out.contains("oracle_nll") ? "  oracle NLL" : "");
  const auto add_row = [&](const std::string& label, const Json& point) {
    const auto bleu = point["bleu"].get<Bleu::Scores>();
    const auto self_bleu = point["self_bleu"].get<Bleu::Scores>();
    text += format_text("{:16}{:8.1f}{:8.3f}{:8.3f}{:13.3f}{:13.3f}{:14.3f}{}\n", label, point["length"].get<double>(),
                        bleu[1], bleu[3], self_bleu[1], self_bleu[3], point["held_out_nll"].get<double>(),
                        format_oracle_cell(point));
  };
  for (const Json& point : report.value("curve", Json::array({report}))) {
    add_row(point["stage"]["unit"].get<std::string>() + ' ' + dump_json(point["stage"]["count"]), point);
  }
  for (const Json& point : report.value("temperature_curve", Json::array())) {
    add_row(format_text("MLE at T={:.4g}", point["temperature"].get<double>()), point);
  }
  const std::string oracle = format_oracle_cell(held_out);
  return text + format_text("{:16}{:8.1f}{:>{}}\n", "held-out corpus", held_out["length"].get<double>(), oracle,
                            oracle.empty() ? 0 : 68);
}

}  // namespace dialgym::host

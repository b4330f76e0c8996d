// Any input gives a request within its limits, or an error reply that is JSON.
#include <nlohmann/json.hpp>

#include "fuzzing/target.hpp"
#include "platform/sessions/request.hpp"

namespace dialgym::fuzzing {

namespace sessions = host::sessions;

std::string name() { return "request"; }

std::vector<std::string> examples() {
  return {
      R"({"op":"list"})",
      R"({"op":"describe","task":"demo/env3","options":{"error_rate":0.25,"leak_true_acts":true,"on_masked":"waste"}})",
      R"({"op":"open","task":"a/b","envs":4096,"autoreset":"same_step","format":"sparse","nonce":"0123456789abcdef"})",
      R"({"op":"open","task":"a/b","autoreset":"next_step","format":"dense","scored":{"agent":"\u00e9","budget":40}})",
      R"({"op":"reset","session":"s","seq":1,"seed":18446744073709551615})",
      R"({"op":"reset","session":"s","seq":1,"seeds":[1,null,3]})",
      R"({"op":"step","session":"s","seq":2,"actions":[0,"reset",null],"seeds":[null,7,null]})",
      R"({"op":"step","session":"s","seq":2})" + std::string(1 + sizeof(std::int64_t), '\0'),
      R"({"op":"transcript","session":"s","env":2,"reveal_hidden":true})",
      R"({"op":"open","task":"a/b","split":"validation","keys":["nbest"]})",
      R"({"op":"open","task":"a/b","scored":{"agent":"a","validation_curve":[[0,0,-25,25],[9,0.5,2.5,7.5]]}})",
      R"({"op":"info","session":"s","keys":["clean_target","expert_action"]})",
      R"({"op":"open","task":"a/b","action_mode":"text"})",
      R"({"op":"tools","session":"s"})",
      R"({"op":"convert","session":"s","env":1,"act":"bye"})",
      R"({"op":"result","session":"s"})",
      R"({"op":"close","session":"s"})"};
}

bool accepts(std::string_view input) {
  try {
    const sessions::Request request = sessions::parse_request(input);
    require(request.env_count >= 1 && request.env_count <= sessions::max_session_envs &&
                request.env_index < sessions::max_session_envs &&
                request.is_reset_or_step() == (request.sequence > 0) &&
                !(request.seeds.batch_seed && request.seeds.env_seeds) && request.commands.size() <= input.size() &&
                !request.task.contains('\0'),
            "a request is within its limits");
    return true;
  } catch (const sessions::RequestError& error) {
    require(nlohmann::ordered_json::accept(sessions::make_error_reply(error)), "an error reply is JSON");
    return false;
  }
}

}  // namespace dialgym::fuzzing

// Inputs cross as bytes objects, so that an array which the plugin keeps after the call stays valid.
#include "plugin_tables.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>

#include <dialgym/abi/encoder_training.h>
#include <dialgym/abi/learning.h>
#include <dialgym/abi/portable.h>
#include <dialgym/abi/pretrained.h>
#include <dialgym/abi/tracking.h>
#include <dialgym/actions.hpp>
#include <dialgym/database.hpp>
#include <dialgym/detail/spec_abi.hpp>

namespace dialgym::host::python {
namespace {

// The object behind a dg_encoder or a dg_agent. The sizes are copies of the adapter's, since their getters cannot fail.
struct PluginHandle {
  nb::object adapter;
  std::shared_ptr<std::optional<TaskDatabase>> database;  // Emptied on destruction: the plugin may keep its query.
  std::size_t input_width, action_count;
  std::size_t memory_width = 0, update_interval = 0, pretraining_dialogues = 0;
  std::optional<detail::AbiLayout> features{};

  ~PluginHandle() { database->reset(); }

  void refresh_sizes() {
    memory_width = nb::cast<std::size_t>(adapter.attr("memory_width"));
    update_interval = nb::cast<std::size_t>(adapter.attr("update_interval"));
    pretraining_dialogues = nb::cast<std::size_t>(adapter.attr("pretraining_dialogues"));
  }
};

const PluginHandle& get_handle(const void* handle) { return *static_cast<const PluginHandle*>(handle); }
PluginHandle& get_handle(void* handle) { return *static_cast<PluginHandle*>(handle); }

// Calls `work` with the GIL. failures.py decides the status and the message of a Python exception.
dg_status call_python(dg_error* error, const char* method_name, const auto& work) noexcept {
  return detail::guarded(error, [&] {
    const GilAcquire gil;
    try {
      work();
    } catch (const nb::python_error& exception) {
      const nb::object failure = nb::module_::import_("dialgym.plugins.failures")
                                     .attr("convert_failure")(exception.value(), exception.traceback(), method_name);
      if (nb::cast<bool>(failure[0])) throw BadInput("{}", encode_text(failure[1]));
      throw std::runtime_error(encode_text(failure[1]));
    }
  });
}

template <class T>
nb::bytes copy_in(const T* values, std::size_t count) {
  return nb::bytes(values, values == nullptr ? 0 : count * sizeof(T));
}

// `source` is bytes, or None to keep the values.
void copy_out(nb::handle source, float* values, std::size_t count) {
  if (source.is_none()) return;
  const auto bytes = nb::cast<nb::bytes>(source);
  if (bytes.size() != count * sizeof(float)) throw std::logic_error("the adapter returned an array of another size");
  std::copy_n(bytes.c_str(), bytes.size(), reinterpret_cast<char*>(values));
}

nb::object copy_heard(dg_heard_turns heard, std::size_t count) {
  static_assert(sizeof(dg_heard_item) == 36, "HEARD_ITEM in batches.py has this layout");
  if (heard.offsets == nullptr) return nb::none();
  return nb::make_tuple(copy_in(heard.offsets, count + 1), copy_in(heard.items, heard.offsets[count]));
}

nb::object copy_sparse_rows(dg_sparse_rows rows, std::size_t count) {
  if (rows.offsets == nullptr) return nb::none();
  const std::size_t value_count = rows.offsets[count];
  return nb::make_tuple(copy_in(rows.offsets, count + 1), copy_in(rows.columns, value_count),
                        copy_in(rows.values, value_count));
}

nb::list convert_to_list(const auto& range, const auto& convert) {
  nb::list list;
  for (const auto& element : range) list.append(convert(element));
  return list;
}

nb::tuple convert_layout(const Layout& layout) {
  return nb::make_tuple(layout.width, convert_to_list(layout.labels, decode_text),
                        convert_to_list(layout.groups, [](const Group& group) {
                          return nb::make_tuple(decode_text(group.name), group.kind, group.first, group.count,
                                                group.slot, group.none_entry, group.dontcare_entry);
                        }));
}

Layout parse_layout(nb::handle members) {
  Layout layout{.width = nb::cast<std::size_t>(members[0])};
  for (const nb::handle label : nb::object(members[1])) layout.labels.push_back(encode_text(label));
  for (const nb::handle group : nb::object(members[2])) {
    const auto get = [&](int index) { return nb::cast<std::int32_t>(group[index]); };
    layout.groups.push_back({encode_text(group[0]), get(1), get(2), get(3), get(4), get(5), get(6)});
  }
  return layout;
}

nb::tuple convert_task(const TaskSpec& task) {
  const auto convert_action = [](const Action& action) {
    return nb::make_tuple(decode_text(action.name), decode_text(action.kind), action.slot, action.subtask);
  };
  const auto convert_slot = [](const Slot& slot) {
    return nb::make_tuple(decode_text(slot.name), slot.subtask, slot.is_constraint);
  };
  return nb::make_tuple(nb::make_tuple(decode_text(task.id), task.version, task.max_turns, task.error_rate),
                        convert_layout(task.observation), convert_to_list(task.actions, convert_action),
                        convert_to_list(task.slots, convert_slot), convert_to_list(task.subtasks, decode_text),
                        task.is_multi_binary);
}

// `constraints` is a list of (name, value).
nb::list query_rows(const std::optional<TaskDatabase>& database, const nb::list& constraints) {
  if (!database) throw std::runtime_error("query_database was called after the policy's run had ended");
  std::vector<dg_field> fields;
  for (const nb::handle pair : constraints) {
    fields.push_back({nb::cast<const char*>(pair[0]), nb::cast<const char*>(pair[1])});
  }
  nb::list rows;
  database->visit_rows(fields, [&](std::span<const dg_field> cells) {
    const nb::dict row;
    for (const dg_field cell : cells) row[decode_text(cell.name)] = decode_text(cell.value);
    rows.append(row);
    return true;
  });
  return rows;
}

template <class Handle>
dg_status create_instance(const dg_setup* setup, Handle** created, dg_error* error) {
  return call_python(error, "__init__", [&] {
    auto handle = std::make_unique<PluginHandle>(
        nb::object(), std::make_shared<std::optional<TaskDatabase>>(TaskDatabase(setup->database)), setup->input->width,
        setup->task->action_count);
    const nb::list settings = convert_to_list(
        std::span(setup->settings.items, setup->settings.count),
        [](const dg_setting& setting) { return nb::make_tuple(nb::bytes(setting.text), setting.number); });
    const nb::object query = nb::cpp_function(
        [database = handle->database](const nb::list& constraints) { return query_rows(*database, constraints); });
    handle->adapter = find_descriptor(setup->plugin_id)
                          .attr("create")(settings, convert_task(detail::from_abi(*setup->task)),
                                          convert_layout(detail::from_abi(*setup->input)), setup->seed, query);
    handle->refresh_sizes();
    if (std::is_same_v<Handle, dg_encoder>) handle->features.emplace(parse_layout(handle->adapter.attr("features")));
    *created = reinterpret_cast<Handle*>(handle.release());
  });
}

template <class Handle>
void destroy_instance(Handle* handle) {
  if (const nb::gil_scoped_acquire gil; gil) delete &get_handle(handle);
}

template <class Handle>
std::size_t get_memory_width(const Handle* handle) {
  return get_handle(handle).memory_width;
}

template <class Handle>
std::size_t get_update_interval(const Handle* handle) {
  return get_handle(handle).update_interval;
}

template <class Handle>
dg_status save_instance(const Handle* handle, dg_sink sink, dg_error* error) {
  return call_python(error, "save", [&] {
    const auto state = nb::cast<nb::bytes>(get_handle(handle).adapter.attr("save")());
    sink.write(sink.context, state.data(), state.size());
  });
}

template <class Handle>
dg_status load_instance(Handle* handle, const void* bytes, std::size_t count, dg_error* error) {
  return call_python(error, "load", [&] {
    get_handle(handle).adapter.attr("load")(nb::bytes(bytes, count));
    get_handle(handle).refresh_sizes();
  });
}

// `pairs` is a list of (name, value).
void record_metrics(nb::handle pairs, dg_metrics metrics) {
  for (const nb::handle pair : pairs) {
    metrics.record(metrics.context, encode_text(pair[0]).c_str(), nb::cast<double>(pair[1]));
  }
}

dg_status call_with_batch(const PluginHandle& self, const char* method_name, const dg_encoder_batch& batch,
                          std::span<float> output, dg_error* error) {
  return call_python(error, method_name, [&] {
    const std::size_t memory_size = batch.count * self.memory_width;
    const nb::object result = self.adapter.attr(method_name)(
        batch.count, copy_in(batch.previous_actions, batch.count), copy_in(batch.memory, memory_size),
        copy_in(batch.observations, batch.count * self.input_width), copy_heard(batch.heard, batch.count));
    copy_out(result[0], output.data(), output.size());
    copy_out(result[1], batch.memory, memory_size);
  });
}

const dg_layout* get_features(const dg_encoder* handle) {
  return get_handle(handle).features.value().get();  // NOLINT(bugprone-unchecked-optional-access): every encoder has
                                                     // it.
}

dg_status encode_batch(const dg_encoder* handle, const dg_encoder_batch* batch, dg_error* error) {
  const std::span features(batch->features, batch->count * get_features(handle)->width);
  return call_with_batch(get_handle(handle), "encode", *batch, features, error);
}

dg_status track_batch(const dg_encoder* handle, const dg_encoder_batch* batch, float* beliefs, dg_error* error) {
  const PluginHandle& self = get_handle(handle);
  return call_with_batch(self, "track", *batch, {beliefs, batch->count * self.input_width}, error);
}

dg_status train_encoder(dg_encoder* handle, const dg_training_turns* turns, dg_metrics metrics, dg_error* error) {
  return call_python(error, "train", [&] {
    PluginHandle& self = get_handle(handle);
    const nb::object pairs = self.adapter.attr("train")(
        turns->first_new, copy_in(turns->dialogue_offsets, turns->dialogue_count + 1),
        copy_in(turns->actions, turns->count), copy_sparse_rows(turns->observations, turns->count),
        copy_sparse_rows(turns->clean_targets, turns->count), copy_heard(turns->heard, turns->count));
    record_metrics(pairs, metrics);
    self.refresh_sizes();
  });
}

nb::tuple convert_turn_acts(const dg_turn_acts& turn) {
  const auto convert_hypothesis = [](const dg_act& act) { return nb::make_tuple(decode_text(act.text), act.score); };
  return nb::make_tuple(decode_text(turn.system_act.text),
                        convert_to_list(std::span(turn.nbest, turn.hypothesis_count), convert_hypothesis));
}

// `action` is a HostAction of outputs.py, which has checked that the policy may choose its kind.
void write_action(const dg_agent_batch& batch, std::size_t row, nb::handle action) {
  if (nb::isinstance<nb::bytes>(action)) {
    const auto act = nb::borrow<nb::bytes>(action);
    batch.sink.write_act(batch.sink.context, row, act.c_str(), act.size());
  } else if (nb::isinstance<nb::list>(action)) {
    std::vector<std::int32_t> indexes;
    for (const nb::handle index : action) indexes.push_back(nb::cast<std::int32_t>(index));
    batch.sink.write_set(batch.sink.context, row, indexes.data(), indexes.size());
  } else {
    batch.actions[row] = nb::cast<std::int32_t>(action);
  }
}

dg_status select_actions(const dg_agent* handle, const dg_agent_batch* batch, dg_error* error) {
  return call_python(error, "act", [&] {
    const PluginHandle& self = get_handle(handle);
    const std::size_t count = batch->count;
    nb::object turns = nb::none();
    if (batch->turns != nullptr) turns = convert_to_list(std::span(batch->turns, count), convert_turn_acts);
    const nb::object result = self.adapter.attr("act")(
        count, copy_in(batch->previous_actions, count), copy_in(batch->memory, count * self.memory_width),
        batch->exploring, copy_in(batch->features, count * self.input_width),
        copy_in(batch->masks, count * self.action_count), copy_in(batch->random_keys, count), turns);
    for (std::size_t row = 0; row < count; ++row) write_action(*batch, row, result[0][row]);
    copy_out(result[1], batch->memory, count * self.memory_width);
  });
}

nb::object convert_chosen_action(const ActionView& action) {
  if (const auto* act = std::get_if<std::string_view>(&action)) return decode_text(*act);
  if (const auto* set = std::get_if<ActionSet>(&action)) return nb::tuple(convert_to_list(*set, std::identity()));
  return nb::int_(std::get<std::int32_t>(action));
}

dg_status observe_dialogues(dg_agent* handle, const dg_dialogues* dialogues, dg_error* error) {
  return call_python(error, "observe", [&] {
    const PluginHandle& self = get_handle(handle);
    const std::size_t turn_count = dialogues->offsets[dialogues->count];
    self.adapter.attr("observe")(
        copy_in(dialogues->offsets, dialogues->count + 1), copy_in(dialogues->features, turn_count * self.input_width),
        copy_in(dialogues->masks, turn_count * self.action_count), copy_in(dialogues->actions, turn_count),
        copy_in(dialogues->rewards, turn_count),
        convert_to_list(PackedActions{{dialogues->packed_actions, dialogues->word_count}}, convert_chosen_action));
  });
}

dg_status update_policy(dg_agent* handle, dg_metrics metrics, dg_error* error) {
  return call_python(error, "update", [&] { record_metrics(get_handle(handle).adapter.attr("update")(), metrics); });
}

dg_status forget_features(dg_agent* handle, dg_error* error) {
  return call_python(error, "forget", [&] { get_handle(handle).adapter.attr("forget")(); });
}

std::size_t get_pretraining_dialogues(const void* handle) { return get_handle(handle).pretraining_dialogues; }

constexpr dg_encoder_functions encoder_table{sizeof encoder_table, create_instance,  destroy_instance,
                                             get_features,         get_memory_width, encode_batch};
constexpr dg_encoder_training_functions training_table{sizeof training_table, get_update_interval, train_encoder,
                                                       save_instance, load_instance};
constexpr dg_tracking_functions tracking_table{sizeof tracking_table, track_batch};
constexpr dg_agent_functions agent_table{sizeof agent_table, create_instance, destroy_instance, get_memory_width,
                                         select_actions};
constexpr dg_learning_functions learning_table{sizeof learning_table, get_update_interval, observe_dialogues,
                                               update_policy,         forget_features,     save_instance,
                                               load_instance};
constexpr dg_portable_functions portable_table{sizeof portable_table};
constexpr dg_pretrained_functions pretrained_table{sizeof pretrained_table, get_pretraining_dialogues};

}  // namespace

const void* get_function_table(nb::handle descriptor) {
  if (nb::cast<bool>(descriptor.attr("is_encoder"))) return &encoder_table;
  return &agent_table;
}

std::vector<dg_extension> list_extensions(nb::handle descriptor) {
  const auto has = [&](const char* name) { return nb::cast<bool>(descriptor.attr(name)); };
  std::vector<dg_extension> extensions;
  if (has("learns") && has("is_encoder")) extensions.push_back({DG_EXTENSION_ENCODER_TRAINING, &training_table});
  if (has("learns") && !has("is_encoder")) extensions.push_back({DG_EXTENSION_LEARNING, &learning_table});
  if (has("tracks")) extensions.push_back({DG_EXTENSION_TRACKING, &tracking_table});
  if (has("is_portable")) extensions.push_back({DG_EXTENSION_PORTABLE, &portable_table});
  if (has("declares_pretraining")) extensions.push_back({DG_EXTENSION_PRETRAINED, &pretrained_table});
  return extensions;
}

}  // namespace dialgym::host::python

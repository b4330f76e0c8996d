// An encoder in plain C, on the ABI's headers alone. Each slot becomes its two highest beliefs, the rest of the
// observation is copied, and one last feature, kept in the dialogue's memory, is the fraction of the turn limit used.
#include <stdio.h>
#include <stdlib.h>

#include <dialgym/abi/encoder.h>
#include <dialgym/abi/plugin.h>

// The ABI leaves this type to the plugin.
struct dg_encoder {
  const dg_layout* input;  // It outlives the encoder.
  dg_layout features;
  float turn_fraction;
};

static dg_status set_error(dg_error* error, dg_status status, const char* message) {
  snprintf(error->message, sizeof error->message, "%s", message);
  return status;
}

static dg_status create(const dg_setup* setup, dg_encoder** created, dg_error* error) {
  const dg_layout* input = setup->input;
  if (input->group_count == 0)
    return set_error(error, DG_BAD_INPUT, "the task declares no groups of observation entries");
  size_t width = 1;
  for (size_t index = 0; index < input->group_count; ++index) {
    width += input->groups[index].kind == DG_GROUP_VALUES ? 2 : (size_t)input->groups[index].count;
  }
  dg_encoder* encoder = malloc(sizeof *encoder);
  if (encoder == nullptr) return set_error(error, DG_FAILED, "out of memory");
  // Settings come in the order of the options.
  const bool has_clock = setup->settings.items[0].number != 0;
  *encoder = (dg_encoder){.input = input,
                          .features = {.size = sizeof(dg_layout), .width = width},
                          .turn_fraction = has_clock ? 1.0F / (float)setup->task->max_turns : 0};
  *created = encoder;
  return DG_OK;
}

static void destroy(dg_encoder* encoder) { free(encoder); }
static const dg_layout* get_features(const dg_encoder* encoder) { return &encoder->features; }
static size_t get_memory_width(const dg_encoder*) { return 1; }

// Returns the end of what it wrote.
static float* write_group(const dg_group* group, const float* observation, float* out) {
  const int32_t end = group->first + group->count;
  if (group->kind != DG_GROUP_VALUES) {
    for (int32_t entry = group->first; entry < end; ++entry) *out++ = observation[entry];
    return out;
  }
  float first = 0;
  float second = 0;
  for (int32_t entry = group->first; entry < end; ++entry) {
    const float belief = observation[entry];
    if (belief <= second || entry == group->none_entry) continue;
    second = belief > first ? first : belief;
    first = belief > first ? belief : first;
  }
  *out++ = first;
  *out++ = second;
  return out;
}

static dg_status encode(const dg_encoder* encoder, const dg_encoder_batch* batch, dg_error*) {
  const dg_layout* input = encoder->input;
  float* out = batch->features;
  for (size_t row = 0; row < batch->count; ++row) {
    const float* observation = batch->observations + (row * input->width);
    for (size_t index = 0; index < input->group_count; ++index)
      out = write_group(&input->groups[index], observation, out);
    *out++ = batch->memory[row];
    batch->memory[row] += encoder->turn_fraction;
  }
  return DG_OK;
}

const dg_library* dialgym_entry() {
  static const dg_encoder_functions functions = {sizeof functions, create,           destroy,
                                                 get_features,     get_memory_width, encode};
  static const dg_option options[] = {
      {.name = "clock",
       .help = "Output the fraction of the turn limit used; otherwise that feature is 0.",
       .type = DG_OPTION_FLAG,
       .default_value = "true"}};
  static const dg_plugin plugin = {.size = sizeof plugin,
                                   .kind = DG_PLUGIN_ENCODER,
                                   .id = "confidence",
                                   .version = "1",
                                   .summary = "Each slot's two highest beliefs, the other entries, and the time.",
                                   .option_count = sizeof options / sizeof *options,
                                   .options = options,
                                   .functions = &functions};
  static const dg_plugin* const plugins[] = {&plugin};
  static const dg_library library = {sizeof library, DG_ABI_VERSION, 1, plugins};
  return &library;
}

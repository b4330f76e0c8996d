#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <dialgym/abi/encoder_training.h>
#include <dialgym/abi/learning.h>

#include "broken.h"

// Outputs depend on `weight`; training also on `updates`.
typedef struct {
  uint32_t weight, updates;
  size_t input_width, action_count;
} Learner;

struct dg_encoder {
  Learner learner;
};
struct dg_agent {
  Learner learner;
};

static void* create_learner(const dg_setup* setup) {
  inject_defect_in("create");
  Learner* learner = malloc(sizeof *learner);
  if (learner == nullptr) abort();
  *learner =
      (Learner){has_defect("unseeded start") ? draw_unseeded() : 1, 0, setup->input->width, setup->task->action_count};
  return learner;
}

static dg_status learn(Learner* learner, dg_metrics metrics) {
  inject_defect_in("training");
  ++learner->updates;
  learner->weight = (learner->weight * 31) + learner->updates + (has_defect("unseeded training") ? draw_unseeded() : 0);
  metrics.record(metrics.context, "loss", has_defect("diverges") ? INFINITY : 1);
  return DG_OK;
}

static dg_status save_learner(const Learner* learner, dg_sink bytes) {
  bytes.write(bytes.context, learner, sizeof *learner);
  return DG_OK;
}

static dg_status load_learner(Learner* learner, const void* bytes, dg_error* error) {
  inject_defect_in("load");
  if (has_defect("rejects its own state")) return set_error(error, DG_BAD_INPUT, "the saved state is truncated");
  Learner saved;
  memcpy(&saved, bytes, sizeof saved);
  if (!has_defect("loses weights")) learner->weight = saved.weight;
  if (!has_defect("loses counter")) learner->updates = saved.updates;
  return DG_OK;
}

// The encoder's and the policy's function of a row: of the weight, and of any defect that varies between calls.
static uint32_t compute_row_hash(const Learner* learner, size_t row, float* memory) {
  inject_defect_in("call");
  memory[row] += 1;
  if (has_defect("overruns memory")) memory[row + 1] = 0;
  const bool uses_row_index =
      has_defect("uses row index") || (has_defect("uses row index once trained") && learner->updates > 0);
  return (learner->weight % 1009) + (has_defect("unseeded call") ? draw_unseeded() : 0) +
         (uses_row_index ? (uint32_t)row * 7 : 0);
}

static dg_status create_encoder(const dg_setup* setup, dg_encoder** encoder, dg_error* error) {
  if (has_defect("cannot start")) return set_error(error, DG_FAILED, "injected error");
  if (has_defect("rejects demo") && strstr(setup->task->id, "demo") != nullptr)
    return set_error(error, DG_BAD_INPUT, "not demo");
  *encoder = create_learner(setup);
  return DG_OK;
}

static const dg_layout* features(const dg_encoder*) {
  static const dg_layout layouts[] = {{.size = sizeof(dg_layout), .width = 2}, {.size = sizeof(dg_layout)}};
  return &layouts[has_defect("no width")];
}

static dg_status encode(const dg_encoder* encoder, const dg_encoder_batch* batch, dg_error* error) {
  if (has_defect("fails")) return set_error(error, DG_FAILED, "injected error");
  for (size_t row = 0; row < batch->count; ++row) {
    float* out = batch->features + (2 * row);
    const bool is_nan = has_defect("nan") || (has_defect("nan once trained") && encoder->learner.updates > 0);
    out[0] = is_nan ? NAN : (float)compute_row_hash(&encoder->learner, row, batch->memory);
    const float action = copy_through_scratch((float)batch->previous_actions[row]);
    if (!has_defect("short")) out[1] = has_defect("accumulates") ? out[1] + action : action;
  }
  if (has_defect("overrun")) batch->features[2 * batch->count] = 0;
  if (has_defect("underrun")) batch->features[-1] = 0;
  return DG_OK;
}

static void destroy_encoder(dg_encoder* encoder) { free(encoder); }
static size_t encoder_memory(const dg_encoder*) { return 1; }
static size_t turns_until_update(const dg_encoder*) { return 100; }
static dg_status train(dg_encoder* encoder, const dg_training_turns*, dg_metrics metrics, dg_error*) {
  return learn(&encoder->learner, metrics);
}
static dg_status save_encoder(const dg_encoder* encoder, dg_sink bytes, dg_error*) {
  return save_learner(&encoder->learner, bytes);
}
static dg_status load_encoder(dg_encoder* encoder, const void* bytes, size_t, dg_error* error) {
  return load_learner(&encoder->learner, bytes, error);
}

dg_plugin broken_encoder = {
    .size = sizeof(dg_plugin),
    .kind = DG_PLUGIN_ENCODER,
    .id = "broken-encoder",
    .version = "1",
    .summary = "",
    .functions = &(const dg_encoder_functions){sizeof(dg_encoder_functions), create_encoder, destroy_encoder, features,
                                               encoder_memory, encode},
    .extension_count = 1,
    .extensions = &(const dg_extension){
        DG_EXTENSION_ENCODER_TRAINING,
        &(const dg_encoder_training_functions){sizeof(dg_encoder_training_functions), turns_until_update, train,
                                               save_encoder, load_encoder}}};

static dg_status create_agent(const dg_setup* setup, dg_agent** agent, dg_error*) {
  *agent = create_learner(setup);
  return DG_OK;
}

static dg_status act(const dg_agent* agent, const dg_agent_batch* batch, dg_error*) {
  const size_t count = agent->learner.action_count;
  const bool obeys_mask =
      !has_defect("ignores mask") && !(has_defect("ignores mask when exploring") && batch->exploring);
  for (size_t row = 0; row < batch->count - has_defect("short"); ++row) {
    const float key = copy_through_scratch((float)(batch->random_keys[row] % count));
    size_t action = (compute_row_hash(&agent->learner, row, batch->memory) * ((size_t)key + 1)) % 1009 % count;
    while (obeys_mask && batch->masks[(row * count) + action] == 0) action = (action + 1) % count;
    batch->actions[row] = has_defect("out of range") ? (int32_t)count : (int32_t)action;
  }
  if (has_defect("overrun")) batch->actions[batch->count] = 0;
  return DG_OK;
}

static void destroy_agent(dg_agent* agent) { free(agent); }
static size_t agent_memory(const dg_agent*) { return 1; }
static size_t dialogues_per_update(const dg_agent*) { return has_defect("never updates") ? 0 : 64; }
static dg_status observe(dg_agent*, const dg_dialogues*, dg_error*) { return DG_OK; }
static dg_status update(dg_agent* agent, dg_metrics metrics, dg_error*) { return learn(&agent->learner, metrics); }
static dg_status forget(dg_agent*, dg_error*) {
  inject_defect_in("forget");
  return DG_OK;
}
static dg_status save_agent(const dg_agent* agent, dg_sink bytes, dg_error*) {
  return save_learner(&agent->learner, bytes);
}
static dg_status load_agent(dg_agent* agent, const void* bytes, size_t, dg_error* error) {
  return load_learner(&agent->learner, bytes, error);
}

dg_plugin broken_policy = {
    .size = sizeof(dg_plugin),
    .kind = DG_PLUGIN_POLICY,
    .id = "broken-policy",
    .version = "1",
    .summary = "",
    .functions =
        &(const dg_agent_functions){sizeof(dg_agent_functions), create_agent, destroy_agent, agent_memory, act},
    .extension_count = 1,
    .extensions = &(const dg_extension){
        DG_EXTENSION_LEARNING, &(const dg_learning_functions){sizeof(dg_learning_functions), dialogues_per_update,
                                                              observe, update, forget, save_agent, load_agent}}};

// Domain extension: full acts as text and tool calls, for language-model agents. It needs the extension of acts.h.
// No function gets an environment, so the text can hold nothing that the acts and the database do not.
// The host parses a call's JSON, checks it against the tool's parameters, and limits the calls of a turn.
#pragma once

#include "acts.h"

#define DG_EXTENSION_TEXT "dialgym.text/1"

// A task's tools and phrasings. Immutable.
typedef struct dg_text dg_text;

typedef int32_t dg_parameter_type;
enum {
  DG_PARAMETER_STRING = 0,
  DG_PARAMETER_INTEGER = 1,  // From 1 to 1,000,000,000.
  DG_PARAMETER_LIST = 2,     // Of strings.
  DG_PARAMETER_MAP = 3,      // From strings to a string, or to several.
};

typedef struct dg_tool_parameter {
  const char* name;
  const char* description;  // May be empty.
  dg_parameter_type type;
  bool is_required;
  // The `enum` of a string, or of a list's items. The domain, not the host, rejects other values.
  size_t choice_count;
  const char* const* choices;
} dg_tool_parameter;

typedef int32_t dg_tool_kind;
enum {
  DG_TOOL_SEARCH = 0,  // Its result is text for the agent, and it costs no turn.
  DG_TOOL_ACT = 1,     // Its result is a full act.
  // The same, but the host adds the parameter `more`. While that is true, it joins the next call's act with ';'.
  DG_TOOL_ACT_PART = 2,
};

typedef struct dg_tool {
  const char* name;  // Up to 64 letters, digits, '-' and '_'.
  const char* description;
  dg_tool_kind kind;
  size_t parameter_count;
  const dg_tool_parameter* parameters;
} dg_tool;

typedef struct dg_text_spec {
  const char* version;       // Changes whenever the text does. Results record it.
  const char* instructions;  // The system prompt.
  size_t tool_count;
  const dg_tool* tools;
} dg_text_spec;

// A list has one for each item, and a map one for each value. An integer is in decimal.
typedef struct dg_tool_argument {
  const char* parameter;
  const char* value;
  const char* key;  // Empty, except in a map.
} dg_tool_argument;

typedef struct dg_tool_call {
  const char* tool;
  size_t argument_count;
  const dg_tool_argument* arguments;
} dg_tool_call;

typedef struct dg_tool_call_sink {
  void* context;
  void (*add)(void* context, const dg_tool_call* call);
} dg_tool_call_sink;

// The items of a dialogue's acts so far, oldest first. Those of an n-best list are in ascending order of score.
typedef struct dg_dialogue_history {
  size_t system_item_count;
  const dg_act_item* system_items;
  size_t heard_item_count;
  const dg_act_item* heard_items;
} dg_dialogue_history;

typedef struct dg_text_functions {
  size_t size;
  dg_status (*open)(const dg_task* task, dg_text** text, dg_error* error);
  void (*close)(dg_text* text);                      // Before its task is closed.
  const dg_text_spec* (*spec)(const dg_text* text);  // Lives as long as `text`.
  // Writes the n-best list as the user's words. `seed` alone chooses among phrasings. With `is_held_out`, they are
  // the test split's, which no other call uses.
  dg_status (*render_turn)(const dg_text* text, const dg_turn_acts* turn, uint64_t seed, bool is_held_out,
                           dg_sink words, dg_error* error);
  // The call has a tool of the spec, and its required parameters; the values are untrusted. The message of a
  // DG_BAD_INPUT goes to the agent, and so does that of acts.h's `validate` on the resulting act.
  dg_status (*call_tool)(const dg_text* text, const dg_tool_call* call, dg_sink result, dg_error* error);
  // Passes the searches that show what a valid act states, then the calls that make the act.
  dg_status (*convert_act)(const dg_text* text, const char* act, size_t length, const dg_dialogue_history* history,
                           dg_tool_call_sink calls, dg_error* error);
} dg_text_functions;

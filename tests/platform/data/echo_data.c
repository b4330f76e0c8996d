// A third party's data library, which prints its arguments.
#include <dialgym/abi/data.h>

static dg_status import_echo(const dg_data_request* request, dg_error* error) {
  dg_status status = request->host->print_line(request->output_directory, error);
  for (size_t index = 0; index < request->argument_count && status == DG_OK; ++index) {
    status = request->host->print_line(request->arguments[index].name, error);
    if (status == DG_OK) status = request->host->print_line(request->arguments[index].value, error);
  }
  return status;
}

static dg_status download_echo(const dg_data_request* request, dg_error* error) {
  return request->host->print_line(request->mirror_url, error);
}

static const dg_data_parameter parameters[] = {{"directory", DG_DATA_PARAMETER_POSITIONAL, "DIR", "The input"},
                                               {"--parts", DG_DATA_PARAMETER_LIST, "PART,...", "Some parts"},
                                               {"--fast", DG_DATA_PARAMETER_FLAG, nullptr, "A flag"}};
static const dg_data_set echo = {sizeof echo,       "echo", download_echo, nullptr, import_echo,
                                 "Print arguments", 3,      parameters};
static const dg_data_set* const data_sets[] = {&echo};
static const dg_data_library library = {sizeof library, DG_ABI_VERSION, 1, data_sets};

const dg_data_library* dialgym_data_entry(void) { return &library; }

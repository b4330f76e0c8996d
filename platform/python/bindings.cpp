#include "bindings.hpp"

#include <unistd.h>

#include <array>
#include <exception>
#include <stdexcept>

#include <dialgym/error.hpp>

#include "platform/sessions/request_error.hpp"

namespace dialgym::host::python {
namespace {

void set_error(const char* class_name, const auto&... arguments) {
  const nb::object host_error = nb::module_::import_("dialgym.errors").attr(class_name)(arguments...);
  const nb::object error = nb::module_::import_("dialgym.plugins.failures").attr("restore_exception")(host_error);
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

void translate_exception(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const sessions::RequestError& error) {
    set_error("RequestError", error.code(), decode_text(error.what()));
  } catch (const BadInput& error) {
    set_error("InputError", decode_text(error.what()));
  } catch (const std::runtime_error& error) {
    set_error("ExecutionError", decode_text(error.what()));
  }
}

// For a cache that is never released. A static initialiser could deadlock, since an import releases the GIL.
nb::handle import_attribute(const char* module_name, const char* name) {
  return nb::getattr(nb::module_::import_(module_name), name).release();
}

}  // namespace

void bind_errors() { nb::register_exception_translator(translate_exception); }

GilRelease::~GilRelease() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {  // The unwinding of pthread_exit. Python 3.14 suspends the thread in the same way.
    for (;;) pause();
  }
}

nb::str decode_text(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

std::string encode_text(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "backslashreplace"));
  return {bytes.c_str(), bytes.size()};
}

nb::object load_json(std::string_view text) {
  return nb::module_::import_("json").attr("loads")(nb::bytes(text.data(), text.size()));
}

nb::object create_untyped_array(Shape shape, char code) {
  static constinit nb::handle empty;
  static constinit std::array<nb::handle, 128> dtypes;
  if (!empty) empty = import_attribute("numpy", "empty");
  nb::handle& dtype = dtypes.at(static_cast<std::size_t>(code));
  if (!dtype) dtype = nb::module_::import_("numpy").attr("dtype")(nb::str(&code, 1)).release();
  if (shape.size() == 1) return empty(*shape.begin(), dtype);
  nb::list extents;
  for (const std::size_t extent : shape) extents.append(extent);
  return empty(extents, dtype);
}

std::span<std::byte> get_array_bytes(nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  const std::span bytes(static_cast<std::byte*>(buffer.buf), static_cast<std::size_t>(buffer.len));
  PyBuffer_Release(&buffer);
  return bytes;
}

}  // namespace dialgym::host::python

// What the parts of dialgym._native share: NumPy arrays, JSON, and the functions that add each part to the module.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace dialgym::host::python {

namespace nb = nanobind;

// Raises BadInput as dialgym.InputError, RequestError as dialgym.RequestError, and any other std::runtime_error as
// dialgym.ExecutionError.
void bind_errors();
void bind_command(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_environments(nb::module_& module);
void bind_experiment(nb::module_& module);
void bind_live_dialogues(nb::module_& module);
// Lets every registry load Python plugins.
void install_script_loader();

// As nb::gil_scoped_release, which aborts the process when a daemon thread returns during the interpreter's shutdown.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* state_;
};

// The functions below need the GIL.

// Replaces bytes that are not UTF-8, such as those of a path.
nb::str decode_text(std::string_view text);
// Escapes lone surrogates.
std::string encode_text(nb::handle text);

// The result of json.loads.
nb::object load_json(std::string_view text);

using Shape = std::initializer_list<std::size_t>;

// A character of numpy.dtype.
template <class T>
constexpr char type_code = 0;
template <>
inline constexpr char type_code<bool> = '?';
template <>
inline constexpr char type_code<std::int8_t> = 'b';
template <>
inline constexpr char type_code<std::uint8_t> = 'B';
template <>
inline constexpr char type_code<std::int32_t> = 'i';
template <>
inline constexpr char type_code<std::int64_t> = 'l';
template <>
inline constexpr char type_code<std::uint64_t> = 'L';
template <>
inline constexpr char type_code<float> = 'f';
template <>
inline constexpr char type_code<double> = 'd';

// Calls numpy.empty, which takes less time than the export of an nb::ndarray.
nb::object create_untyped_array(Shape shape, char code);
// Of a writable, C-contiguous array. Valid while the array lives.
std::span<std::byte> get_array_bytes(nb::handle array);

// A new, uninitialised NumPy array that owns its memory. `values` may be written without the GIL.
template <class T>
struct Array {
  explicit Array(Shape shape) : object(create_untyped_array(shape, type_code<T>)) {
    const std::span<std::byte> bytes = get_array_bytes(object);
    values = {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  nb::object object;
  std::span<T> values;
};

// A NumPy array of T with a copy of `values`, whose size must be the product of `shape`.
template <class T>
nb::object copy_to_array(const auto& values, Shape shape) {
  const Array<T> array(shape);
  std::ranges::copy(values, array.values.begin());
  return array.object;
}

}  // namespace dialgym::host::python

// The first precompiled header. Merely including <format>, as <chrono> and <filesystem> do, makes GCC 16 instantiate
// the whole formatter in every source file. libstdc++ has these declarations itself, but only in C++20 mode.
#pragma once

#include <format>

#if _GLIBCXX_RELEASE == 16
namespace std::__format {
extern template _Sink_iter<char> __do_vformat_to<char, 1>(_Sink_iter<char>, string_view, format_context&);
extern template _Sink_iter<wchar_t> __do_vformat_to<wchar_t, 1>(_Sink_iter<wchar_t>, wstring_view, wformat_context&);
}  // namespace std::__format
#endif

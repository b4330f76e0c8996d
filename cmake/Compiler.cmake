if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "dialgym needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
                      "./dev installs it.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

foreach(language C CXX)
  set(CMAKE_${language}_STANDARD 23)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_EXTENSIONS OFF)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
endforeach()
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The precompiled headers are declared in the top directory, and use packages that subdirectories find.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
# The linker does not escape spaces in its list of inputs, so a checkout with one in its path would always relink.
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)

add_compile_options(-march=x86-64-v3 -Wall -Wextra -Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed)
# std::format needs a bfloat16 conversion that libgcc_s lacks before GCC 13, and the wheel uses the system's libgcc_s.
string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lgcc")

if(DIALGYM_SANITIZE)
  # Optimising instrumented code is slow, and only the plugins need it.
  foreach(language C CXX)
    set(CMAKE_${language}_FLAGS_RELEASE "-O0 -g1")
  endforeach()
  # GCC's flow analysis reports false alarms in instrumented library code.
  add_compile_options(-fsanitize=${DIALGYM_SANITIZE} -fno-sanitize-recover=all -Wno-maybe-uninitialized)
  add_compile_options(-Wno-tsan)  # Asio has memory fences, which ThreadSanitizer does not follow.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${DIALGYM_SANITIZE})
endif()

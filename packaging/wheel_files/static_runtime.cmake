
# Appended to the wheel's dialgymConfig.cmake. A Python process has usually loaded the system's libstdc++, which may be
# older than the plugin's compiler, so the plugin gets a private copy.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  find_file(DIALGYM_STATIC_LIBSTDCXX libstdc++.a PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
  if(DIALGYM_STATIC_LIBSTDCXX)
    target_link_options(dialgym::sdk INTERFACE $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
    # Likewise the one function that std::format needs of GCC 13's libgcc_s.
    target_link_options(dialgym::sdk INTERFACE "$<$<LINK_LANGUAGE:CXX>:SHELL:-u __extendbfsf2 -lgcc>")
  endif()
endif()

# find_package(kehai) gives two targets: kehai::kehai for C++, and kehai::c for C.
if(TARGET kehai::c)
  return()
endif()

get_filename_component(_kehai_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(kehai::c SHARED IMPORTED)
set_target_properties(kehai::c PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_kehai_root}/include")
if(WIN32)
  set_target_properties(kehai::c PROPERTIES
    IMPORTED_LOCATION "${_kehai_root}/bin/kehai.dll"
    IMPORTED_IMPLIB "${_kehai_root}/lib/kehai.lib")
else()
  set_target_properties(kehai::c PROPERTIES
    IMPORTED_LOCATION "${_kehai_root}/lib/libkehai.so"
    IMPORTED_SONAME libkehai.so)
endif()

add_library(kehai::kehai INTERFACE IMPORTED)
set_target_properties(kehai::kehai PROPERTIES
  INTERFACE_LINK_LIBRARIES kehai::c
  INTERFACE_COMPILE_FEATURES cxx_std_17)

unset(_kehai_root)

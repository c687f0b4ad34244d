keener_test(kernels
  SOURCES byte_windows_test.cpp fixture.cpp map_test.cpp multiply_test.cpp narrow_test.cpp
          paired_test.cpp rows_test.cpp twins.cpp vta_test.cpp windows_test.cpp winograd_test.cpp
  USES keener_kernels)

get_property(targets DIRECTORY ${PROJECT_SOURCE_DIR}/src/kernels PROPERTY BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^keener_(kernels|dots)_")
foreach(target IN LISTS targets)
  string(REGEX REPLACE "^keener_[a-z]+_" "" name ${target})
  add_test(NAME kernels_${name}_symbols
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DSET=${name} -DENTRY=${name}4dots
            "-DOBJECTS=$<TARGET_OBJECTS:${target}>"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
  if(target MATCHES dots)
    continue()
  endif()

  add_library(math_probe_${name} OBJECT math_probe.cpp)
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET math_probe_${name} PROPERTY ${property}
                 $<TARGET_PROPERTY:${target},${property}>)
  endforeach()
  target_sources(kernels_test PRIVATE $<TARGET_OBJECTS:math_probe_${name}>)
endforeach()
# The test finds each set's probes by name.
set_target_properties(kernels_test PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(kernels_test PRIVATE ${CMAKE_DL_LIBS})

find_package(OpenCL REQUIRED)

keener_test(profile SOURCES events_test.cpp files_test.cpp verdict_test.cpp USES keener_profile)

# What tests/python/test_command_profile*.py run under the profiler, or load into it.
add_executable(planted programs/planted.cpp)
target_link_libraries(planted PRIVATE OpenCL::OpenCL)
add_library(nvml_stand_in SHARED programs/nvml_stand_in.cpp)
add_library(level_zero_stand_in SHARED programs/level_zero_stand_in.cpp)
target_include_directories(level_zero_stand_in SYSTEM PRIVATE ${LEVEL_ZERO_HEADERS})
set_target_properties(nvml_stand_in PROPERTIES OUTPUT_NAME nvidia-ml)
set_target_properties(level_zero_stand_in PROPERTIES OUTPUT_NAME ze_loader)
set_target_properties(nvml_stand_in level_zero_stand_in PROPERTIES
  SUFFIX .so.1 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
foreach(program IN ITEMS planted nvml_stand_in level_zero_stand_in)
  target_compile_options(${program} PRIVATE -fno-sanitize=all)
  target_link_options(${program} PRIVATE -fno-sanitize=all)
endforeach()

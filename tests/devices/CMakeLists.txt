add_library(device_cases STATIC
  cases.cpp narrow_cases.cpp operands.cpp problem.cpp window_cases.cpp)
target_include_directories(device_cases PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(device_cases PUBLIC keener_cpu GTest::gmock)
target_compile_options(device_cases PRIVATE -O0)
# Unlike most test code, this touches every element of every operand.
set_source_files_properties(operands.cpp PROPERTIES COMPILE_OPTIONS -O1)

keener_test(devices SOURCES cpu_test.cpp schedules_test.cpp USES device_cases)
add_subdirectory(opencl)
add_subdirectory(vta)

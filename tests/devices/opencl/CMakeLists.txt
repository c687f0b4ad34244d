find_package(OpenCL REQUIRED)
find_program(OCLGRIND oclgrind REQUIRED)

keener_test(opencl
  SOURCES binary_cache_test.cpp driver_test.cpp graphs_test.cpp guesses_test.cpp interop_test.cpp
          queue_test.cpp schedules_test.cpp spy.cpp ../../support/graph.cpp
  USES device_cases keener_api OpenCL::OpenCL)
# So that the engine finds the functions of spy.cpp.
set_target_properties(opencl_test PROPERTIES ENABLE_EXPORTS ON)

# Oclgrind preloads its library, which the sanitizers do not allow. It only prints what it finds.
if(NOT KEENER_SANITIZE)
  set(grind ${OCLGRIND} --check-api --data-races --uniform-writes $<TARGET_FILE:opencl_test>
            --gtest_brief=1)
  add_test(NAME oclgrind COMMAND ${grind} --gtest_filter=*OpenClSchedules*:OpenClGraphs*)
  set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel:|Oclgrind|OCLGRIND")
  add_test(NAME oclgrind_sees_races
           COMMAND ${grind} --gtest_also_run_disabled_tests --gtest_filter=*HasARace)
  set_tests_properties(oclgrind_sees_races PROPERTIES PASS_REGULAR_EXPRESSION "data race.*Kernel:")
endif()

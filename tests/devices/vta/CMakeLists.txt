find_package(nlohmann_json REQUIRED)

keener_test(vta
  SOURCES assembler_test.cpp cases_test.cpp faults_test.cpp finish_test.cpp layers_test.cpp
          timing_test.cpp workspace_test.cpp ../../support/graph.cpp
  USES keener_cpu keener_vta keener_net nlohmann_json::nlohmann_json)
target_compile_definitions(vta_test PRIVATE KEENER_VTA_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")

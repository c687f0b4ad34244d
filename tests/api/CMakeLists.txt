keener_test(api
  SOURCES inspect_test.cpp loading_test.cpp schedules_test.cpp session_test.cpp
          ../support/graph.cpp
  USES keener_api)
target_compile_definitions(api_test PRIVATE
  FASHION_MODEL="${PROJECT_SOURCE_DIR}/examples/fashion/fashion.onnx")

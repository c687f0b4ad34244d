keener_test(onnx
  SOURCES reader_test.cpp rewrite_test.cpp
  USES keener_formats)
# Apart, because it runs what it writes.
keener_test(draft
  SOURCES draft_test.cpp
  USES keener_api)
target_compile_definitions(draft_test PRIVATE
  FASHION_MODEL="${PROJECT_SOURCE_DIR}/examples/fashion/fashion.onnx")

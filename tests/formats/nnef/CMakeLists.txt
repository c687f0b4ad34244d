keener_test(nnef
  SOURCES language_test.cpp tensor_file_test.cpp
  USES keener_api)

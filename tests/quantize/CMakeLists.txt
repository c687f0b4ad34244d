keener_test(quantize
  SOURCES errors_test.cpp ranges_test.cpp weights_test.cpp
  USES keener_quantize)

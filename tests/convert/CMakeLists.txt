keener_test(convert
  SOURCES script_test.cpp
  USES keener_convert)

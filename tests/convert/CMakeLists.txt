keener_test(convert
  SOURCES model_folder_test.cpp script_test.cpp
  USES keener_convert)

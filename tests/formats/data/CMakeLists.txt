# Files as NumPy and Pillow write them are tested through the command, in tests/python.
keener_test(data
  SOURCES feeds_test.cpp labels_test.cpp npy_test.cpp random_input_test.cpp ranking_test.cpp
          resample_test.cpp
  USES keener_data)

add_subdirectory(onnx)
add_subdirectory(nnef)
add_subdirectory(data)

keener_room(formats
  SOURCES model_draft.cpp model_file.cpp model_names.cpp
  USES keener_nnef keener_onnx_draft)

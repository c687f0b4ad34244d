add_subdirectory(onnx)
add_subdirectory(nnef)
add_subdirectory(data)

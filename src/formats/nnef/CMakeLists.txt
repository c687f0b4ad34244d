find_package(LibArchive REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)

add_subdirectory(language)

keener_room(nnef
  SOURCES archive.cpp container.cpp custom.cpp ports.cpp reader.cpp state.cpp tensor_file.cpp
          variables.cpp
          lower/arguments.cpp lower/border.cpp lower/builder.cpp lower/convolution.cpp
          lower/elementwise.cpp lower/normalization.cpp lower/operations.cpp lower/pooling.cpp
          lower/quantization.cpp lower/reduction.cpp lower/region.cpp lower/resampling.cpp
          lower/sampling.cpp lower/shape.cpp lower/window.cpp
  USES keener_nnef_language keener_onnx LibArchive::LibArchive ZLIB::ZLIB)

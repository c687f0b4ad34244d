find_package(JPEG REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(spng REQUIRED IMPORTED_TARGET GLOBAL spng)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET GLOBAL libexif)

# Apart from keener_formats, so that the engine links no image library.
keener_room(data
  SOURCES feeds.cpp image.cpp image_input.cpp jpeg.cpp labels.cpp npy.cpp
          output_folder.cpp png.cpp random_input.cpp ranking.cpp resample.cpp text.cpp
  USES keener_nnef keener_onnx keener_ops JPEG::JPEG PkgConfig::spng PkgConfig::exif)

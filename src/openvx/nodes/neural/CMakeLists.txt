target_sources(keener_openvx PRIVATE
  convolution.cpp elementwise.cpp matrices.cpp normalization.cpp operands.cpp pooling.cpp)
keener_pixel_loops(neural dots.cpp)

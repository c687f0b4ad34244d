target_sources(keener_openvx PRIVATE gaussian.cpp laplacian.cpp reduction.cpp)
keener_pixel_loops(pyramid loops.cpp)

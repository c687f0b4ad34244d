target_sources(keener_openvx PRIVATE
  canny.cpp corners.cpp fast.cpp harris.cpp optical_flow.cpp tracker.cpp)
keener_pixel_loops(feature loops/canny.cpp loops/fast.cpp loops/flow.cpp loops/harris.cpp
                           loops/peaks.cpp)

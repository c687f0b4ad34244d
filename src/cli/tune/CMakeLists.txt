target_sources(keener_cli PRIVATE
  aoe_flags.cpp aoe_refusals.cpp aoe_result.cpp aoe_shapes.cpp jobs.cpp report.cpp request.cpp
  shape_sets.cpp tune.cpp)
target_link_libraries(keener_cli PRIVATE keener_bank keener_remote keener_tune)

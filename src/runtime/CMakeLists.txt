keener_room(runtime
  SOURCES arena.cpp batch_axes.cpp batch_slices.cpp buffers.cpp choices.cpp control_flow.cpp
          device_work.cpp execution.cpp fusion.cpp geometry.cpp model.cpp places.cpp plan.cpp
          plan_cache.cpp program.cpp reference_step.cpp run.cpp schedule.cpp sides.cpp
          sized_graph.cpp stage.cpp transfer_step.cpp work.cpp workload.cpp
  USES keener_passes)

keener_test(serve
  SOURCES channel_test.cpp merge_test.cpp policy_test.cpp run_times_test.cpp scheduler_test.cpp
          ../support/graph.cpp
  USES keener_nic keener_serve)

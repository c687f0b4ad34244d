find_package(fmt REQUIRED GLOBAL)
find_package(Threads REQUIRED GLOBAL)

keener_room(base
  SOURCES cgroup.cpp copy.cpp cpu_budget.cpp denormals.cpp error.cpp file.cpp layout.cpp memory.cpp
          mutex.cpp tensor.cpp thread_pool.cpp trace_log.cpp words.cpp worker.cpp
  USES fmt::fmt Threads::Threads)

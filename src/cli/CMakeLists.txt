find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(keener_cli
  bank.cpp bench.cpp bind.cpp bind_report.cpp command_line.cpp convert.cpp cpus_flag.cpp devices.cpp
  inspect.cpp json.cpp main.cpp model_flags.cpp progress.cpp quantize.cpp run.cpp steps.cpp
  stop_signal.cpp table.cpp)
add_subdirectory(completion)
add_subdirectory(profile)
add_subdirectory(remote)
add_subdirectory(serve)
add_subdirectory(tune)
target_link_libraries(keener_cli PRIVATE keener_api keener_bind keener_convert keener_data
                                         keener_quantize CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(keener_cli PROPERTIES OUTPUT_NAME keener)
# Parsing a command line takes no time, and compiling CLI11 takes half as long like this.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

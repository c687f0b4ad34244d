target_sources(keener_cli PRIVATE gate_flags.cpp nic.cpp serve.cpp)
target_link_libraries(keener_cli PRIVATE keener_nic keener_serve)

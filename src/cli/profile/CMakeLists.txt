target_sources(keener_cli PRIVATE comparison.cpp knobs.cpp profile.cpp reports.cpp sheet.cpp)
target_link_libraries(keener_cli PRIVATE keener_profile)

# `cmake --install`: the command and its completions, the public headers, and the engine for
# find_package(keener).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Adds `target`, and the project's libraries that it links, to the list `engine_rooms`.
function(keener_collect_rooms target)
  get_target_property(imported ${target} IMPORTED)
  if(imported OR target IN_LIST engine_rooms)
    return()
  endif()
  list(APPEND engine_rooms ${target})
  get_target_property(uses ${target} LINK_LIBRARIES)
  foreach(used IN LISTS uses)
    if(TARGET ${used})
      keener_collect_rooms(${used})
    endif()
  endforeach()
  set(engine_rooms ${engine_rooms} PARENT_SCOPE)
endfunction()

keener_collect_rooms(keener_api)
set_target_properties(keener_api PROPERTIES EXPORT_NAME keener)
target_compile_features(keener_api INTERFACE cxx_std_20)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/keener)
write_basic_package_version_file(keener-config-version.cmake COMPATIBILITY AnyNewerVersion)

add_custom_target(installable DEPENDS keener_cli $<TARGET_NAME_IF_EXISTS:vxu>)

install(TARGETS keener_cli)
set(scripts src/cli/completion/scripts)
install(FILES ${scripts}/keener.bash RENAME keener
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${scripts}/keener.zsh RENAME _keener
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${scripts}/keener.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY include/keener TYPE INCLUDE)
install(TARGETS ${engine_rooms} EXPORT keener-targets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/keener
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(KEENER_OPENVX)
  install(DIRECTORY include/VX TYPE INCLUDE)
  install(TARGETS openvx vxu EXPORT keener-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()
install(EXPORT keener-targets NAMESPACE keener:: DESTINATION ${package_folder})
install(FILES cmake/keener-config.cmake ${PROJECT_BINARY_DIR}/keener-config-version.cmake
        DESTINATION ${package_folder})

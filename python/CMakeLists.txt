find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(keener_python NB_SUPPRESS_WARNINGS NOMINSIZE
                    arrays.cpp converter.cpp engine.cpp operators.cpp quantizer.cpp tuner.cpp)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_link_libraries(keener_python PRIVATE keener_api keener_bank keener_base keener_convert
                                            keener_quantize keener_tune)
set(package ${CMAKE_CURRENT_BINARY_DIR}/keener)
set_target_properties(keener_python PROPERTIES OUTPUT_NAME _engine
                                               LIBRARY_OUTPUT_DIRECTORY ${package})

# With links to the sources beside the extension, PYTHONPATH=BUILD/python imports the package.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/keener
     keener/*.py keener/*.pyi keener/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/keener/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS keener_python DESTINATION keener)
  install(TARGETS keener_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()

# Fails if OBJECTS define a global or weak symbol outside the namespace of instruction set SET. The
# linker could hand such a function to code that runs on a CPU without that set. ENTRY
# matches the symbols that the objects are there to define.
execute_process(COMMAND ${NM} --defined-only --extern-only --format=just-symbols ${OBJECTS}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" symbols "${listing}")

# Mangled: a member of the namespace, or something local to one.
string(LENGTH ${SET} length)
set(own "^_ZZ*NK?6keener7kernels${length}${SET}")
if(NOT symbols MATCHES "${ENTRY}")
  message(FATAL_ERROR "${NM} did not list ${ENTRY}")
endif()
list(FILTER symbols EXCLUDE REGEX "${own}|${ENTRY}")
list(FILTER symbols EXCLUDE REGEX "^(__odr_asan|___asan_|DW\\.ref\\.)")
if(symbols)
  list(REMOVE_DUPLICATES symbols)
  list(JOIN symbols "\n" strays)
  message(FATAL_ERROR "Defined outside keener::kernels::${SET}:\n${strays}")
endif()

# The language alone: it knows neither Keener's graph nor files.
keener_room(nnef_language
  SOURCES calculator.cpp checker.cpp expander.cpp expression_parser.cpp lexer.cpp
          operator_types.cpp parser.cpp scope.cpp source.cpp standard.cpp suggestion.cpp tokens.cpp
          types.cpp
  USES keener_base)

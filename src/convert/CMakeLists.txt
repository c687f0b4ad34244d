keener_room(convert
  SOURCES arithmetic_rules.cpp convert.cpp expressible.cpp fragments.cpp layer_rules.cpp
          model_folder.cpp quantized_forms.cpp quantized_rules.cpp script.cpp shape_rules.cpp
          site.cpp to_nnef.cpp unroll.cpp
  USES keener_api keener_data)

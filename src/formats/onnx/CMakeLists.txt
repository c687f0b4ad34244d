find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

keener_room(onnx
  SOURCES data_mover.cpp external_data.cpp foreign.cpp graph_reader.cpp lower.cpp
          lower_control.cpp messages.cpp node_order.cpp reader.cpp rewrite.cpp scope.cpp
          tensor_file.cpp tensors.cpp translate.cpp upgrade.cpp
  USES keener_ops)
target_include_directories(keener_onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

# Models that can be edited and written.
keener_room(onnx_draft
  SOURCES draft.cpp draft_of_graph.cpp draft_reader.cpp draft_writer.cpp
  USES keener_onnx)
target_include_directories(keener_onnx_draft SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

#include "cli/json.h"

#include <nlohmann/json.hpp>

namespace keener::cli {
namespace {

using Node = nlohmann::ordered_json;

struct ToNode {
  Node operator()(const auto& scalar) const { return scalar; }

  Node operator()(const std::shared_ptr<const Json::Array>& elements) const {
    Node array = Node::array();
    for (const Json& element : *elements) array.push_back(std::visit(*this, element.value));
    return array;
  }

  Node operator()(const std::shared_ptr<const Json::Object>& members) const {
    Node object = Node::object();
    for (const auto& [key, member] : *members) object[key] = std::visit(*this, member.value);
    return object;
  }
};

Json from_node(const Node& node);

Json::Object members_of(const Node& object) {
  Json::Object members;
  for (const auto& member : object.items())
    members.push_back({member.key(), from_node(member.value())});
  return members;
}

Json from_node(const Node& node) {
  if (node.is_object()) return members_of(node);
  if (node.is_string()) return node.get<std::string>();
  if (node.is_boolean()) return node.get<bool>();
  if (node.is_number())
    return node.is_number_float() ? Json(node.get<double>()) : Json(node.get<std::int64_t>());
  if (node.is_null()) return {};
  Json::Array elements;
  for (const Node& element : node) elements.push_back(from_node(element));
  return elements;
}

}  // namespace

Json::Object parse_object(const std::string& text) { return members_of(Node::parse(text)); }

Json::Json(Array elements) : value(std::make_shared<const Array>(std::move(elements))) {}

Json::Json(Object members) : value(std::make_shared<const Object>(std::move(members))) {}

std::string to_text(const Json& document) {
  constexpr int indent = 2;
  const Node root = std::visit(ToNode(), document.value);
  return root.dump(indent, ' ', /*ensure_ascii=*/false, Node::error_handler_t::replace) + '\n';
}

}  // namespace keener::cli

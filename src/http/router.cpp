#include "http/router.hpp"

#include <set>
#include <stdexcept>

#include "http/syntax.hpp"

namespace tickheap::http::detail {

Router::Router()
    : unrouted_{
          [this](Request& request, Response& response) { answer_unrouted(request, response); },
          {},
          false} {}

void Router::add(std::string_view method, std::string_view pattern, Route&& route) {
  const auto refuse = [&](const char* cause) {
    throw std::invalid_argument("route " + std::string(method) + " " + std::string(pattern) + ": " +
                                cause);
  };
  if (!is_token(method) ||
      std::ranges::any_of(method, [](char c) { return c >= 'a' && c <= 'z'; })) {
    refuse("the method must be one word, in capitals");
  }
  if (!pattern.starts_with('/')) refuse("the pattern must start with /");
  if (route.options.blocking && route.handler.coroutine) refuse("a coroutine cannot be blocking");
  if (route.options.stream_body && !route.handler.coroutine)
    refuse("stream_body needs a coroutine");

  Node* node = &root_;
  for (std::size_t start = 1; start <= pattern.size();) {
    const std::string_view segment = pattern.substr(start, pattern.find('/', start) - start);
    start += segment.size() + 1;
    std::unique_ptr<Node>* next = nullptr;
    if (segment.starts_with(':') || segment.starts_with('*')) {
      if (segment == ":") refuse("a parameter needs a name");
      if (segment.front() == '*' && start <= pattern.size()) refuse("* must be the last segment");
      route.param_names->emplace_back(segment.substr(1));
      next = segment.front() == ':' ? &node->param : &node->rest;
    } else {
      next = &node->literals[std::string(segment)];
    }
    if (!*next) *next = std::make_unique<Node>();
    node = next->get();
  }
  if (node->route_for(method) != nullptr) refuse("it is taken");
  node->routes.emplace_back(method, std::move(route));
  routed_methods_.emplace(method);
  known_methods_.emplace(method);
}

const Route* Router::Node::route_for(std::string_view method) const noexcept {
  for (const auto& [name, route] : routes) {
    if (name == method) return &route;
  }
  return nullptr;
}

template <class Accept>
bool Router::search(const Node& node, Request& request, std::size_t depth, Accept accept) {
  if (depth == request.segments_.size()) return accept(node);
  const std::string_view segment = request.segments_[depth];
  const auto literal = node.literals.find(segment);
  if (literal != node.literals.end() && search(*literal->second, request, depth + 1, accept))
    return true;

  request.params_.push_back({{}, segment});
  if (node.param && !segment.empty() && search(*node.param, request, depth + 1, accept))
    return true;
  request.params_.back().value = {segment.data(), request.path_.data() + request.path_.size()};
  if (node.rest && accept(*node.rest)) return true;
  request.params_.pop_back();
  return false;
}

const Route& Router::find(Request& request) const {
  const Route* found = &unrouted_;
  request.params_.clear();
  search(root_, request, 0, [&](const Node& node) {
    const Route* route = node.route_for(request.method_);
    if (route == nullptr && request.method_ == "HEAD") route = node.route_for("GET");
    if (route != nullptr) found = route;
    return found != &unrouted_;
  });
  for (std::size_t i = 0; i < request.params_.size(); ++i)
    request.params_[i].name = (*found->param_names)[i];
  return *found;
}

void Router::answer_unrouted(Request& request, Response& response) const {
  if (!known_methods_.contains(request.method_)) {
    response.status(501).text("501 Not Implemented\n");
    return;
  }
  std::set<std::string_view> methods;
  if (request.path_ == "*") methods.insert(routed_methods_.begin(), routed_methods_.end());
  search(root_, request, 0, [&](const Node& node) {
    for (const auto& [method, route] : node.routes) methods.insert(method);
    return false;
  });
  if (methods.empty() && request.path_ != "*") {
    response.status(404).text("404 Not Found\n");
    return;
  }
  if (methods.contains("GET")) methods.insert("HEAD");
  methods.insert("OPTIONS");
  std::string allow;
  for (const std::string_view method : methods)
    allow.append(allow.empty() ? "" : ", ").append(method);
  response.header("Allow", allow);
  if (request.method_ == "OPTIONS") {
    response.status(204);
  } else {
    response.status(405).text("405 Method Not Allowed\n");
  }
}

}  // namespace tickheap::http::detail

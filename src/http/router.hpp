#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tickheap/http/server.hpp"

namespace tickheap::http::detail {

struct Route {
  Handler handler;
  RouteOptions options{};
  bool uses_body = true;  // if not, the body is read and dropped
  /// Shared, because a request that outlives its server still has views of them.
  std::shared_ptr<std::vector<std::string>> param_names =
      std::make_shared<std::vector<std::string>>();
};

/// A tree of path segments. It is read by every loop at once, so it must be complete before they
/// run.
class Router {
 public:
  Router();
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  void add(std::string_view method, std::string_view pattern, Route&& route);

  /// Always finds one: its own answers 404, 405, 501 or OPTIONS. Gives the request its parameters.
  const Route& find(Request& request) const;

 private:
  struct Node {
    std::map<std::string, std::unique_ptr<Node>, std::less<>> literals;
    std::unique_ptr<Node> param;
    std::unique_ptr<Node> rest;
    std::list<std::pair<std::string, Route>> routes;  // by method

    const Route* route_for(std::string_view method) const noexcept;
  };

  /// Offers `accept` each node that matches the path from segment `depth` on, the best first, until
  /// it takes one. The parameters' values are then in the request.
  template <class Accept>
  static bool search(const Node& node, Request& request, std::size_t depth, Accept accept);

  void answer_unrouted(Request& request, Response& response) const;

  Node root_;
  std::set<std::string> routed_methods_;
  std::set<std::string, std::less<>> known_methods_{"DELETE", "GET",  "HEAD", "OPTIONS",
                                                    "PATCH",  "POST", "PUT",  "TRACE"};
  Route unrouted_;
};

}  // namespace tickheap::http::detail

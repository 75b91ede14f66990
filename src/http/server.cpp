#include "tickheap/http/server.hpp"

#include <sched.h>

#include <csignal>
#include <deque>
#include <optional>
#include <stdexcept>
#include <thread>

#include "http/connection.hpp"
#include "http/context.hpp"
#include "http/static_files.hpp"
#include "loop/errors.hpp"
#include "tickheap/detail/scope_exit.hpp"
#include "tickheap/loop/tcp_server.hpp"
#include "tickheap/loop/watch.hpp"

namespace tickheap::http {
namespace {

unsigned usable_cores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) != 0) return std::thread::hardware_concurrency();
  return static_cast<unsigned>(CPU_COUNT(&cores));
}

TcpOptions tcp_options(const ServerOptions& options) {
  TcpOptions tcp;
  tcp.write_timeout = options.timeouts.*detail::rule_for(Phase::writing).timeout;
  tcp.linger = options.timeouts.*detail::rule_for(Phase::linger).timeout;
  tcp.min_write_rate = options.timeouts.min_rate;
  tcp.max_connections = options.limits.max_connections;
  tcp.max_buffered = std::numeric_limits<std::size_t>::max();  // sessions bound their own buffers
  tcp.sigpipe_is_ignored = options.sigpipe_is_ignored;
  tcp.on_warning = options.on_warning;
  return tcp;
}

}  // namespace

struct Server::State {
  /// One loop, and the state of its shutdown.
  struct Worker {
    Worker(const ServerOptions& options, const detail::Router& router, detail::WorkerPool& pool)
        : context(loop, options, router, pool) {}

    bool done() const { return out_of_time || (context.shutting_down && context.connections == 0); }

    template <class Done>
    void run_until(Done is_done) {
      while (!is_done()) {
        try {
          loop.run_once();
        } catch (...) {
          context.warn(tickheap::detail::describe_current_exception());
        }
        context.counters.turn_took(steady_now() - loop.woke_at());
      }
    }

    EventLoop loop;
    detail::Context context;
    Timer shutdown_timer{loop.timers()};
    bool out_of_time = false;
  };

  explicit State(ServerOptions server_options)
      : options(std::move(server_options)),
        pool(std::in_place, options.pool_threads, options.pool_queue) {
    std::vector<EventLoop*> loops;
    for (unsigned n = options.threads > 0 ? options.threads : usable_cores(); n > 0; --n) {
      loops.push_back(&workers.emplace_back(options, router, *pool).loop);
    }
    const auto make_connection = [this](Accepted& accepted) {
      return std::make_unique<detail::Connection>(accepted, workers[accepted.loop_index].context);
    };
    tcp.emplace(loops, make_connection, tcp_options(options));
  }

  // Closing the connections tells the blocking handlers to stop, and they may use the loops until
  // then.
  ~State() {
    tcp.reset();
    pool.reset();
  }

  void shut_down(std::size_t index) {
    Worker& worker = workers[index];
    worker.out_of_time = std::exchange(worker.context.shutting_down, true);
    worker.shutdown_timer.start(timeout_end(steady_now(), options.timeouts.shutdown),
                                [&worker] { worker.out_of_time = true; });
    tell_sessions(&detail::Session::shutting_down, index);
  }

  // The table of timers is made anew, so it goes last: it can then fill the holes.
  void shrink_to_fit(std::size_t index) {
    workers[index].context.drop_spares();
    tcp->shrink_to_fit(index);
    workers[index].loop.timers().shrink_to_fit();
  }

  void tell_sessions(void (detail::Session::*event)(), std::size_t index) {
    tcp->for_each(
        [event](TcpConnection& connection) {
          (static_cast<detail::Connection&>(connection).*event)();
        },
        index);
  }

  const ServerOptions options;
  detail::Router router;
  std::optional<detail::WorkerPool> pool;
  std::deque<Worker> workers;
  std::optional<TcpServer> tcp;
  std::optional<SignalWatch> signals;
  bool listening = false;
};

Server::Server(ServerOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Server::~Server() = default;

void Server::route(std::string_view method, std::string_view pattern, Handler handler,
                   RouteOptions options) {
  state_->router.add(method, pattern, {std::move(handler), options});
}

void Server::serve_files(std::string_view prefix, const std::filesystem::path& folder,
                         const FileOptions& options) {
  while (prefix.ends_with('/')) prefix.remove_suffix(1);
  const auto root = std::make_shared<const detail::FileRoot>(folder);
  const std::size_t cache_index = state_->workers.front().context.file_caches.size();
  const auto files =
      std::make_shared<const detail::StaticFiles>(prefix, root, cache_index, options);
  const std::string fields = detail::StaticFiles::common_fields(options);
  const auto handler = [files](Request& request, Response& response) {
    files->serve(request, response);
  };
  state_->router.add("GET", std::string(prefix) + "/*", {handler, {}, false});
  if (!prefix.empty()) state_->router.add("GET", prefix, {handler, {}, false});
  for (std::size_t index = 0; index < state_->workers.size(); ++index) {
    auto& worker = state_->workers[index];
    worker.context.file_caches.push_back(std::make_unique<detail::FileCache>(
        root, fields, worker.loop.timers(), state_->workers.size(),
        [this, index] { state_->tcp->evict_one(index); }));
  }
}

Endpoint Server::listen(std::string_view address, std::shared_ptr<const TlsContext> tls) {
  return listen(listen_on(Endpoint::parse(address)), std::move(tls));
}

Endpoint Server::listen(UniqueFd socket, std::shared_ptr<const TlsContext> tls) {
  const Endpoint endpoint = state_->tcp->listen(std::move(socket), std::move(tls));
  state_->listening = true;
  return endpoint;
}

void Server::shutdown_on_signals() {
  state_->signals.emplace(loop(), std::vector{SIGTERM, SIGINT},
                          [this](int /*signal*/) { shutdown(); });
}

void Server::run() {
  if (!std::exchange(state_->listening, false))
    throw std::logic_error("call listen, and then run once");
  State::Worker& first = state_->workers.front();
  std::size_t others_running = state_->workers.size() - 1;
  {
    std::vector<std::jthread> threads;
    const tickheap::detail::ScopeExit stop_if_unwinding([this] {
      for (auto& worker : state_->workers)
        worker.loop.post([&worker] { worker.out_of_time = true; });
    });
    for (std::size_t index = 1; index < state_->workers.size(); ++index) {
      threads.emplace_back([&worker = state_->workers[index], &first, &others_running] {
        worker.run_until([&] { return worker.done(); });
        first.loop.post([&others_running] { --others_running; });
      });
    }
    // The first loop outlasts the others, so that it still hears a second signal.
    first.run_until([&] { return first.done() && others_running == 0; });
  }
  for (std::size_t index = 0; index < state_->workers.size(); ++index)
    state_->tell_sessions(&detail::Session::out_of_time, index);
  state_->tcp->close_all();
}

void Server::shutdown() {
  loop().post([&state = *state_] {
    state.tcp->stop_accepting();
    for (std::size_t index = 0; index < state.workers.size(); ++index) {
      state.workers[index].loop.post([&state, index] { state.shut_down(index); });
    }
  });
}

void Server::shrink_to_fit() {
  for (std::size_t index = 0; index < state_->workers.size(); ++index) {
    state_->workers[index].loop.post([&state = *state_, index] { state.shrink_to_fit(index); });
  }
}

Stats Server::stats() const {
  Stats total;
  for (const auto& worker : state_->workers) worker.context.counters.add_to(total);
  return total;
}

std::size_t Server::size() const noexcept { return state_->tcp->size(); }
std::size_t Server::capacity() const noexcept { return state_->tcp->capacity(); }
EventLoop& Server::loop() noexcept { return state_->workers.front().loop; }

}  // namespace tickheap::http

#include "program/serve.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "program/access_log.hpp"
#include "program/admin.hpp"
#include "program/log_stream.hpp"
#include "program/memory_trimmer.hpp"
#include "tickheap/http/server.hpp"
#include "tickheap/loop/watch.hpp"

namespace tickheap::program {
namespace {

void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

long number_in_variable(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

/// The sockets that systemd passed (see sd_listen_fds), and those that were asked for.
std::vector<UniqueFd> listening_sockets(const Settings& settings) {
  constexpr int first_passed = 3;
  std::vector<UniqueFd> sockets;
  const long passed =
      number_in_variable("LISTEN_PID") == ::getpid() ? number_in_variable("LISTEN_FDS") : 0;
  for (int fd = first_passed; fd - first_passed < passed; ++fd) {
    if (::fcntl(fd, F_SETFD, FD_CLOEXEC) != 0)
      throw std::runtime_error("LISTEN_FDS counts a descriptor that is not open");
    sockets.emplace_back(fd);
  }
  for (const Endpoint& address : settings.listen) sockets.push_back(listen_on(address));
  if (sockets.empty()) sockets.push_back(listen_on(Endpoint::parse(default_address)));
  return sockets;
}

/// Blocked from the start, so that every thread inherits the mask and only the loop hears them.
std::vector<int> block_signals() {
  std::vector signals{SIGTERM, SIGINT, SIGHUP};
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return signals;
}

class Service {
 public:
  explicit Service(const Settings& settings) : settings_(settings) {
    log_->set_level(settings.log_level);
    if (settings.access_log == "-") {
      access_log_.emplace(STDOUT_FILENO, "%v");
    } else if (!settings.access_log.empty()) {
      access_log_.emplace(settings.access_log, "%v");
    }
    if (!settings.tls_key.empty())
      tls_ = std::make_shared<TlsContext>(settings.tls_certificate, settings.tls_key);
  }

  void run(std::vector<UniqueFd> sockets, const std::vector<int>& signals) {
    http::Server server(options_with_logging());
    MemoryTrimmer trimmer(server);
    trimmer_ = &trimmer;
    const detail::ScopeExit forget([this] { trimmer_ = nullptr; });
    server.serve_files("/", settings_.folder, settings_.files);
    std::string greeting = fmt::format("Serving {} at", escaped(settings_.folder));
    for (UniqueFd& socket : sockets) {
      greeting += fmt::format(" {}://{}/", tls_ ? "https" : "http",
                              server.listen(std::move(socket), tls_).to_string());
    }
    greeting += fmt::format("\nRoom for {} connections\n", server.capacity());

    std::optional<Admin> admin;
    if (settings_.admin) {
      admin.emplace(*settings_.admin, [&] {
        return Snapshot{server.stats(), server.capacity(), dropped_lines(), shutting_down_};
      });
      greeting += fmt::format("Status page at http://{}/\n", admin->endpoint().to_string());
    }
    const SignalWatch watch(server.loop(), signals, [&](int signal) {
      if (signal == SIGHUP) return reload();
      log_->info(shutting_down_.exchange(true) ? "closing what is left"
                                               : "shutting down; signal again to stop at once");
      server.shutdown();
    });
    fmt::print("{}", greeting);
    static_cast<void>(std::fflush(stdout));

    server.run();
    if (dropped_lines() > 0) log_->warn("{} log lines were dropped", dropped_lines());
  }

 private:
  std::uint64_t dropped_lines() const {
    return log_.dropped() + (access_log_ ? access_log_->dropped() : 0);
  }

  /// The hooks for each request and timer are set only if their lines are wanted.
  http::ServerOptions options_with_logging() {
    http::ServerOptions options = settings_.server;
    options.sigpipe_is_ignored = true;
    options.on_warning = [this](std::string_view message) { log_->warn("{}", escaped(message)); };
    if (access_log_) {
      options.on_request = [this](const http::RequestRecord& record) {
        (*access_log_)->info(access_line(record, settings_.access_format));
      };
    }
    options.on_close = [this](CloseReason reason) {
      log_->debug("closed a connection: {}", reason.name());
      if (trimmer_ != nullptr) trimmer_->connection_closed();
    };
    if (log_->should_log(spdlog::level::trace))
      options.on_timer = [this](const auto& event) { trace(event); };
    return options;
  }

  void trace(const http::TimerTrace& event) const {
    const auto ms = [](Duration time) {
      return std::chrono::duration<double, std::milli>(time).count();
    };
    const std::string_view phase = http::phase_names[std::to_underlying(event.phase)];
    if (event.fired_late_by) {
      log_->trace("timer {:x} fired in {}, {:.3f} ms late", event.connection, phase,
                  ms(*event.fired_late_by));
    } else if (event.timeout > Duration::zero()) {
      log_->trace("timer {:x} set for {}: {:.3f} ms", event.connection, phase, ms(event.timeout));
    } else {
      log_->trace("timer {:x} cancelled in {}", event.connection, phase);
    }
  }

  void reload() {
    const auto attempt = [this](const char* what, auto action) {
      try {
        action();
        log_->info("reloaded the {}", what);
      } catch (const std::exception& error) {
        log_->error("keeping the old {}: {}", what, escaped(error.what()));
      }
    };
    if (tls_) attempt("certificate", [this] { tls_->reload(); });
    if (access_log_) attempt("access log", [this] { access_log_->reopen(); });
  }

  const Settings& settings_;
  LogStream log_{STDERR_FILENO, "%Y-%m-%dT%T.%eZ %l: %v"};
  std::optional<LogStream> access_log_;
  std::shared_ptr<TlsContext> tls_;
  MemoryTrimmer* trimmer_ = nullptr;
  std::atomic<bool> shutting_down_{false};
};

}  // namespace

void serve(const Settings& settings) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // a log may be a pipe
  raise_descriptor_limit();
  const std::vector<int> signals = block_signals();
  std::vector<UniqueFd> sockets = listening_sockets(settings);
  Service(settings).run(std::move(sockets), signals);
}

}  // namespace tickheap::program

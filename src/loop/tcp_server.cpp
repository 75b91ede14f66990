#include "tickheap/loop/tcp_server.hpp"

#include "loop/acceptor.hpp"

namespace tickheap {

TcpServer::TcpServer(EventLoop& loop, Factory factory, TcpOptions options)
    : TcpServer(std::vector{&loop}, std::move(factory), std::move(options)) {}

TcpServer::TcpServer(const std::vector<EventLoop*>& loops, Factory factory, TcpOptions options)
    : acceptor_(std::make_unique<detail::Acceptor>(loops, std::move(factory), std::move(options))) {
}

TcpServer::~TcpServer() { close_all(); }

void TcpServer::close_all() { acceptor_->close_all(); }

Endpoint TcpServer::listen(std::string_view address, std::shared_ptr<const TlsContext> tls) {
  return listen(listen_on(Endpoint::parse(address)), std::move(tls));
}

Endpoint TcpServer::listen(UniqueFd socket, std::shared_ptr<const TlsContext> tls) {
  return acceptor_->listen(std::move(socket), std::move(tls));
}

void TcpServer::stop_accepting() { acceptor_->stop(); }

void TcpServer::for_each(const std::function<void(TcpConnection&)>& visit, std::size_t loop_index) {
  acceptor_->shard(loop_index).for_each(visit);
}

bool TcpServer::evict_one(std::size_t loop_index) {
  return acceptor_->shard(loop_index).evict_one();
}

void TcpServer::shrink_to_fit(std::size_t loop_index) {
  acceptor_->shard(loop_index).drop_spares();
}

std::size_t TcpServer::size() const noexcept { return acceptor_->size(); }
std::size_t TcpServer::capacity() const noexcept { return acceptor_->capacity(); }

}  // namespace tickheap

#pragma once

namespace tickheap::detail {

/// A link of an intrusive ring, or the ring's head. It leaves its ring when destroyed.
class ListLink {
 public:
  ListLink() noexcept = default;
  ListLink(const ListLink&) = delete;
  ListLink& operator=(const ListLink&) = delete;
  ~ListLink() { unlink(); }

  bool alone() const noexcept { return next_ == this; }
  ListLink* next() const noexcept { return next_; }
  ListLink* previous() const noexcept { return previous_; }

  void unlink() noexcept {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

  void move_to_back_of(ListLink& head) noexcept {
    unlink();
    previous_ = head.previous_;
    next_ = &head;
    previous_->next_ = head.previous_ = this;
  }

 private:
  ListLink* previous_ = this;
  ListLink* next_ = this;
};

}  // namespace tickheap::detail

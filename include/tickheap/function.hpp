#pragma once

#include <cassert>
#include <cstddef>
#include <cstring>
#include <functional>
#include <new>
#include <type_traits>
#include <utility>

namespace tickheap {

template <class Signature>
class Function;

/// A move-only `std::function` of 32 bytes. A callable of up to 24 bytes that moves without
/// throwing is stored in place; any other is allocated.
template <class Result, class... Args>
class Function<Result(Args...)> {
  static constexpr std::size_t inline_size = 24;
  static constexpr std::size_t inline_alignment = 16;

  template <class F>
  static constexpr bool fits =
      std::conjunction_v<std::bool_constant<(sizeof(F) <= inline_size)>,
                         std::bool_constant<(alignof(F) <= inline_alignment)>,
                         std::is_nothrow_move_constructible<F>>;

 public:
  /// Whether an `F` is stored as mere bytes, with nothing to run when it is moved or destroyed.
  template <class F>
  static constexpr bool is_plain =
      std::conjunction_v<std::bool_constant<fits<F>>, std::is_trivially_copy_constructible<F>,
                         std::is_trivially_move_constructible<F>,
                         std::is_trivially_destructible<F>>;

  // The storage is read only once `operations_` says what it holds.
  // NOLINTBEGIN(*-member-init)
  Function() noexcept {}  // NOLINT(*-use-equals-default): `Function{}` need not zero the storage
  Function(std::nullptr_t) noexcept {}

  /// A null pointer or an empty `std::function` makes an empty `Function`.
  template <
      class F, class Stored = std::decay_t<F>,
      class = std::enable_if_t<std::conjunction_v<std::negation<std::is_same<Stored, Function>>,
                                                  std::is_invocable_r<Result, Stored&, Args...>>>>
  Function(F&& callable) {  // NOLINT(*-forwarding-reference-overload): constrained above
    if (is_null<Stored>(callable)) return;
    if constexpr (fits<Stored>) {
      ::new (static_cast<void*>(storage_)) Stored(std::forward<F>(callable));
    } else {
      ::new (static_cast<void*>(storage_)) Stored*(new Stored(std::forward<F>(callable)));
    }
    operations_ = &operations_for<Stored>;
  }

  Function(Function&& other) noexcept { take(other); }
  // NOLINTEND(*-member-init)

  /// The old callable is destroyed last, so its destructor sees the new one in place.
  Function& operator=(Function&& other) noexcept {
    if (this == &other) return *this;
    if (plain()) {
      take(other);
    } else {
      replace_with(other);
    }
    return *this;
  }

  ~Function() {
    if (!plain()) operations_->destroy(storage_);
  }

  explicit operator bool() const noexcept { return operations_ != nullptr; }

  /// Pre: not empty.
  Result operator()(Args... args) const {
    assert(*this);
    return operations_->invoke(storage_, std::forward<Args>(args)...);
  }

  /// Whether the destructor has nothing to do.
  bool plain() const noexcept { return operations_ == nullptr || operations_->destroy == nullptr; }

  /// Calls a copy, so the callable may overwrite or free this object. Does nothing if empty.
  /// Pre: `plain()`.
  void call_plain_copy(Args... args) const {
    if (operations_ == nullptr) return;
    alignas(inline_alignment) unsigned char copy[inline_size];
    std::memcpy(copy, storage_, inline_size);
    operations_->invoke(copy, std::forward<Args>(args)...);
  }

  /// Moves `other` here, but leaves the moved-from callable for `other`'s destructor, so that its
  /// owner decides when that code runs. Pre: `plain()`.
  void adopt(Function& other) noexcept {
    operations_ = other.operations_;
    if (operations_ == nullptr) return;
    if (operations_->move != nullptr) {
      operations_->move(other.storage_, storage_);
    } else {
      copy_storage(other);
      other.operations_ = nullptr;
    }
  }

 private:
  struct Operations {
    Result (*invoke)(void*, Args&&...);
    void (*move)(void* from, void* to) noexcept;  // null if copying the bytes will do
    void (*destroy)(void*) noexcept;              // null if there is nothing to do
  };

  template <class F>
  struct IsNullable : std::bool_constant<std::is_pointer_v<F> || std::is_member_pointer_v<F>> {};
  template <class S>
  struct IsNullable<std::function<S>> : std::true_type {};

  template <class F>
  static bool is_null([[maybe_unused]] const F& callable) noexcept {
    if constexpr (IsNullable<F>::value) return !callable;
    return false;
  }

  template <class F>
  static F& stored(void* storage) noexcept {
    if constexpr (fits<F>) {
      return *std::launder(static_cast<F*>(storage));
    } else {
      return **std::launder(static_cast<F**>(storage));
    }
  }

  template <class F>
  static Result invoke(void* storage, Args&&... args) {
    return static_cast<Result>(std::invoke(stored<F>(storage), std::forward<Args>(args)...));
  }

  template <class F>
  static void move([[maybe_unused]] void* from, [[maybe_unused]] void* to) noexcept {
    if constexpr (fits<F>) ::new (to) F(std::move(stored<F>(from)));
  }

  template <class F>
  static void destroy(void* storage) noexcept {
    if constexpr (fits<F>) {
      stored<F>(storage).~F();
    } else {
      delete &stored<F>(storage);
    }
  }

  template <class F>
  static constexpr Operations operations_for{&invoke<F>,
                                             fits<F> && !is_plain<F> ? &move<F> : nullptr,
                                             is_plain<F> ? nullptr : &destroy<F>};

  void take(Function& other) noexcept {
    adopt(other);
    if (other) std::exchange(other.operations_, nullptr)->destroy(other.storage_);
  }

  [[gnu::noinline]] void replace_with(Function& other) noexcept {
    const Function old(std::move(*this));
    take(other);
  }

  // A small callable leaves some of these bytes unset, and copying unset bytes is allowed.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wuninitialized"
  void copy_storage(const Function& other) noexcept {
    std::memcpy(storage_, other.storage_, inline_size);
  }
#pragma GCC diagnostic pop

  alignas(inline_alignment) mutable unsigned char storage_[inline_size];
  const Operations* operations_ = nullptr;
};

/// What a timer runs.
using Callback = Function<void()>;

}  // namespace tickheap

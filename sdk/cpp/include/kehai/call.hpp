// Calls, their results, and handles. Include kehai.hpp.
#pragma once

#include "convert.hpp"

namespace kehai {

/// What a call gave, or why it failed as a whole. After an error the value is empty, so using it is harmless, though
/// an Ack may still tell of each row. A row or query that was refused by itself is in the value.
template <class T> struct Result {
  T value{};
  std::optional<Error> error{};

  explicit operator bool() const { return !error; }
  T* operator->() { return &value; }
  const T* operator->() const { return &value; }
  T& operator*() & { return value; }
  const T& operator*() const& { return value; }
  /// By value, so that `for (auto& answer : *call.get())` is safe.
  T operator*() && { return std::move(value); }
};

namespace detail {

struct AnyHandle {};

template <class T> void take(T& result, const void* items, std::size_t count) {
  if (count == 0) return;
  if constexpr (std::is_base_of_v<AnyHandle, T>) {
    result = T(*static_cast<const decltype(result.native())*>(items));
  } else if constexpr (!std::is_same_v<T, Done>) {
    Reader().read(result, *static_cast<const typename Fields<T>::C*>(items));
  }
}

template <class T> void take(std::vector<T>& results, const void* items, std::size_t count) {
  Reader().read_all(results, static_cast<const typename Fields<T>::C*>(items), count);
}

} // namespace detail

/// An operation that is under way, or has ended and holds a T. If a Call is dropped, a change goes on and anything
/// else is cancelled.
template <class T> class Call {
public:
  Call() = default;
  explicit Call(kehai_call call) : call_(call) {}
  Call(Call&& other) noexcept : call_(std::exchange(other.call_, {})) {}
  Call& operator=(Call&& other) noexcept {
    Call moved(std::move(other));
    std::swap(call_, moved.call_);
    return *this;
  }
  ~Call() {
    if (valid()) kehai_free(call_);
  }

  /// Says that it was started and has not been read.
  bool valid() const { return call_.id != 0; }
  /// Says that get and read would not wait.
  bool ready() const { return kehai_wait(call_, 0); }
  /// Waits for up to that long, and says whether it is ready.
  bool wait(std::chrono::milliseconds limit) const { return kehai_wait(call_, limit.count() < 0 ? 0 : limit.count()); }
  /// Makes it end soon, with Code::Unavailable unless it had its result. A change may have been applied.
  void cancel() const { kehai_cancel(call_); }

  /// Waits for the result, and takes it.
  [[nodiscard]] Result<T> get() {
    Result<T> result;
    result.error = read(result.value);
    return result;
  }

  /// As get, but into a T whose memory it uses again. Returns the error, if any.
  [[nodiscard]] std::optional<Error> read(T& result) {
    const Call last(std::move(*this));
    const void* items = nullptr;
    std::size_t count = 0;
    std::optional<Error> error;
    detail::Reader().read(error, kehai_result(last.call_, 0, &items, &count));
    detail::take(result, items, count);
    return error;
  }

  kehai_call native() const { return call_; }

private:
  kehai_call call_{};
};

namespace detail {

/// Owns a handle of the library. Calls on one that is empty or closed fail.
template <class C, int32_t CloseOperation> class Handle : AnyHandle {
public:
  Handle() = default;
  explicit Handle(C handle) : handle_(handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Handle& operator=(Handle&& other) noexcept {
    Handle moved(std::move(other));
    std::swap(handle_, moved.handle_);
    return *this;
  }
  /// Waits until the handle is closed, so that a game that then exits leaves no agents behind.
  ~Handle() {
    if (handle_.id != 0) kehai_wait(close().native(), KEHAI_FOREVER);
  }

  /// Closes the handle without waiting. A world's changes under way get 3 s to end, and then all that it owns leaves.
  Call<Done> close() const { return Call<Done>(start(handle_.id, CloseOperation)); }

  C native() const { return handle_; }

private:
  C handle_{};
};

} // namespace detail
} // namespace kehai

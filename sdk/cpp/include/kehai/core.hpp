// What the message types are made of. Include kehai.hpp.
#pragma once

#include <kehai.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kehai {

namespace detail {

/// Fields<T>::each(visit, a, b) calls visit(name, a.field, b.field) for each field of T. Fields<T>::C is T's C struct.
template <class T> struct Fields { using C = T; };

/// C would end a text at a 0. In its place goes a character that no name or formula may have.
inline std::string without_zeros(std::string_view text) {
  std::string copy(text);
  std::replace(copy.begin(), copy.end(), '\0', '\1');
  return copy;
}

} // namespace detail

#define KEHAI_FIELD(name) visit(#name, a.name, b.name);
#define KEHAI_FIELDS(Type, CType, fields)                                                                              \
  namespace detail {                                                                                                   \
  template <> struct Fields<Type> {                                                                                    \
    using C = CType;                                                                                                   \
    template <class V, class A, class B> static void each(V& visit, A& a, B& b) { fields }                             \
  };                                                                                                                   \
  }

/// A place, in the level's own axes and unit.
struct Point {
  double x{}, y{}, z{};

  friend bool operator==(const Point& a, const Point& b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
  friend bool operator!=(const Point& a, const Point& b) { return !(a == b); }
};
KEHAI_FIELDS(Point, kehai_point, KEHAI_FIELD(x) KEHAI_FIELD(y) KEHAI_FIELD(z))

/// A velocity, in the level's unit a second.
struct Vector {
  float x{}, y{}, z{};
};
KEHAI_FIELDS(Vector, kehai_vector, KEHAI_FIELD(x) KEHAI_FIELD(y) KEHAI_FIELD(z))

/// The result of a call that has none.
struct Done {};

/// A faction or a profile. It is one pointer, to a copy of the text that is kept for ever, so an Agent is cheap to
/// copy and crosses to the library as it is. Making one takes a lock and a look-up: keep it, in a hot loop.
class Name {
public:
  Name() = default;
  Name(std::string_view text) : text_(intern(text)) {}
  Name(const std::string& text) : text_(intern(text)) {}
  Name(const char* text) : text_(text ? intern(text) : "") {}

  const char* c_str() const { return text_; }
  friend bool operator==(Name a, Name b) { return std::string_view(a.text_) == b.text_; }
  friend bool operator!=(Name a, Name b) { return !(a == b); }

private:
  static const char* intern(std::string_view text) {
    struct Table {
      std::mutex mutex;
      std::set<std::string, std::less<>> texts;
    };
    static Table* const table = new Table; // never destroyed, so that names outlive other statics
    const std::lock_guard<std::mutex> lock(table->mutex);
    auto found = table->texts.find(text);
    if (found == table->texts.end()) found = table->texts.insert(detail::without_zeros(text)).first;
    return found->c_str();
  }

  const char* text_ = "";
};

/// An optional number that is laid out as in C.
template <class T> class Maybe {
public:
  Maybe() = default;
  Maybe(std::nullopt_t) {}
  Maybe(T value) : set_(true), value_(value) {}

  bool has_value() const { return set_; }
  T value_or(T otherwise) const { return set_ ? value_ : otherwise; }

private:
  bool set_ = false;
  T value_{};
};

/// The items of a batch: a vector, an array, a list in braces, one item, or a pointer and a count. It owns nothing,
/// and serves as a parameter only.
template <class T> class Span {
public:
  Span(const T* items, std::size_t count) : items_(items), count_(count) {}
  Span(std::initializer_list<T> items) : Span(items.begin(), items.size()) {}
  Span(const T& item) : Span(&item, 1) {}
  template <class Items, class = std::enable_if_t<
                             std::is_convertible_v<decltype(std::data(std::declval<const Items&>())), const T*>>>
  Span(const Items& items) : Span(std::data(items), std::size(items)) {}

  const T* data() const { return items_; }
  std::size_t size() const { return count_; }

private:
  const T* items_;
  std::size_t count_;
};

} // namespace kehai

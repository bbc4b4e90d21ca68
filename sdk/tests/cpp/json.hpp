// The SDK's types to and from the JSON of the conformance suite, which is trusted to be well formed.
#pragma once

#include <kehai.hpp>

#include <cstdio>
#include <cstdlib>

namespace json {

/// The text of one value.
using Value = std::string_view;

/// Takes the first value off a list of them, with the comma or colon after it.
inline Value next(Value& rest) {
  const char *const begin = rest.data(), *const end = begin + rest.size(), *at = begin;
  for (int depth = 0; at < end && (depth > 0 || (*at != ',' && *at != ':')); at++) {
    depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    if (*at != '"') continue;
    for (at++; *at != '"'; at++) at += *at == '\\';
  }
  rest = at < end ? Value(at + 1, size_t(end - at - 1)) : Value();
  return {begin, size_t(at - begin)};
}

/// What is between the brackets, braces or quotes.
inline Value inside(Value value) {
  return value.size() < 2 || value == "null" ? "" : value.substr(1, value.size() - 2);
}

inline std::map<Value, Value> members(Value object) {
  std::map<Value, Value> all;
  for (Value rest = inside(object); !rest.empty();) {
    const Value key = inside(next(rest));
    if (const Value value = next(rest); value != "null") all[key] = value;
  }
  return all;
}

inline Value key_of(Value field) { return field == "or_" ? "or" : field; }

template <class T> constexpr bool is_triple = std::is_same_v<T, kehai::Point> || std::is_same_v<T, kehai::Vector>;

struct Reader {
  std::map<Value, Value> object;

  template <class T> void operator()(const char* field, T& value, const T&) const {
    if (auto found = object.find(key_of(field)); found != object.end()) read(found->second, value);
  }

  template <class T> static void read(Value text, T& value) {
    if (text.empty()) return;
    if constexpr (std::is_same_v<T, bool>) {
      value = text == "true";
    } else if constexpr (std::is_floating_point_v<T>) {
      value = T(std::strtod(text.data(), nullptr));
    } else if constexpr (std::is_integral_v<T>) {
      value = T(std::strtoull(text.data() + (text[0] == '"'), nullptr, 10));
    } else if constexpr (std::is_enum_v<T>) {
      for (int i = 0; Value(to_string(value = T(i))) != "other" && to_string(value) != inside(text);) i++;
    } else if constexpr (is_triple<T>) {
      Value rest = inside(text);
      for (auto* coordinate : {&value.x, &value.y, &value.z}) read(next(rest), *coordinate);
    } else {
      Reader reader{members(text)};
      kehai::detail::Fields<T>::each(reader, value, value);
    }
  }

  static void read(Value text, std::string& value) {
    value.clear();
    text = inside(text);
    for (size_t i = 0; i < text.size(); i++) {
      if (text[i] != '\\') {
        value += text[i];
      } else if (text[++i] == 'u') { // Go writes <, > and & so
        value += char(std::strtol(std::string(text.substr(i + 1, 4)).c_str(), nullptr, 16));
        i += 4;
      } else {
        value += text[i] == 'n' ? '\n' : text[i] == 't' ? '\t' : text[i];
      }
    }
  }

  static void read(Value text, kehai::Name& value) { value = as<std::string>(text); }
  template <class T> static void read(Value text, kehai::Maybe<T>& value) { value = as<T>(text); }
  template <class T> static void read(Value text, std::optional<T>& value) { value = as<T>(text); }

  template <class T> static void read(Value text, std::vector<T>& values) {
    for (Value rest = inside(text); !rest.empty();) read(next(rest), values.emplace_back());
  }

  template <class T> static void read(Value text, std::map<std::string, T>& values) {
    for (const auto& [name, value] : members(text)) read(value, values[std::string(name)]);
  }

  template <class T> static T as(Value text) {
    T value{};
    read(text, value);
    return value;
  }
};

struct Writer {
  std::string out;
  bool ids = false; // the field in hand holds ids, which are strings

  template <class T> void operator()(const char* field, const T& value, const T&) {
    static const std::set<Value> id_fields{"id", "agent", "watch", "inside", "dropped", "dropped_orders"};
    ids = id_fields.count(field) > 0;
    out.append("\"").append(key_of(field)).append("\":");
    write(value);
    out += ',';
  }

  void close(char bracket) {
    if (out.back() == ',') out.pop_back();
    out += bracket;
  }

  template <class T> void write(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      out += value ? "true" : "false";
    } else if constexpr (std::is_floating_point_v<T>) {
      char digits[32];
      std::snprintf(digits, sizeof digits, "%.17g", double(value));
      out += digits;
    } else if constexpr (std::is_integral_v<T>) {
      ids&& std::is_same_v<T, uint64_t> ? write(std::to_string(value)) : void(out += std::to_string(value));
    } else if constexpr (std::is_enum_v<T>) {
      write(std::string(to_string(value)));
    } else if constexpr (is_triple<T>) {
      write(std::vector<double>{value.x, value.y, value.z});
    } else if constexpr (std::is_same_v<T, kehai::Done>) {
      out += "null";
    } else {
      out += '{';
      kehai::detail::Fields<T>::each(*this, value, value);
      close('}');
    }
  }

  void write(const std::string& text) {
    out += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') out += '\\';
      out += c >= 0 && c < ' ' ? ' ' : c; // only messages have such characters, and they are not compared
    }
    out += '"';
  }

  void write(const std::vector<uint8_t>& bytes) { // as base64
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    out += '"';
    for (size_t i = 0; i < bytes.size(); i += 3) {
      unsigned group = 0;
      for (size_t k = i; k < i + 3; k++) group = group << 8 | (k < bytes.size() ? bytes[k] : 0u);
      for (size_t k = 0; k < 4; k++) out += i + k <= bytes.size() ? alphabet[group >> (18 - 6 * k) & 63] : '=';
    }
    out += '"';
  }

  void write(const kehai::Name& name) { write(std::string(name.c_str())); }
  void write(const kehai::Maybe<double>& value) { value.has_value() ? write(value.value_or(0)) : write(kehai::Done{}); }
  template <class T> void write(const std::optional<T>& value) { value ? write(*value) : write(kehai::Done{}); }

  template <class T> void write(const std::vector<T>& values) {
    out += '[';
    for (const T& value : values) {
      write(value);
      out += ',';
    }
    close(']');
  }
};

} // namespace json

// Copies between the C++ types and C's. Include kehai.hpp.
#pragma once

namespace kehai::detail {

template <class T> constexpr bool is_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Lays values out as C structs, which point into the values and into the Writer.
class Writer {
public:
  template <class T, class C> void operator()(const char*, const T& value, C& c) { write(value, c); }

  template <class T, class C> void write(const T& value, C& c) {
    if constexpr (is_number<T>) {
      c = static_cast<C>(value);
    } else {
      Fields<T>::each(*this, value, c);
    }
  }

  void write(const std::string& text, const char*& c) {
    const bool plain = text.find('\0') == std::string::npos;
    c = (plain ? text : *allocate<std::string>(1) = without_zeros(text)).c_str();
  }

  template <class T, class List> void write(const std::vector<T>& values, List& c) {
    c.items = write_all<ItemOf<List>>(values.data(), c.count = values.size());
  }

  template <class T, class List> void write(const std::map<std::string, T>& values, List& c) {
    auto* entry = allocate<ItemOf<List>>(c.count = values.size());
    c.items = entry;
    for (const auto& [name, value] : values) {
      write(name, entry->name);
      write(value, entry->value);
      ++entry;
    }
  }

  template <class T, class C> void write(const std::optional<T>& value, C& c) {
    if (!value) return;
    if constexpr (std::is_pointer_v<C>) {
      c = write_all<typename Fields<T>::C>(&*value, 1);
    } else {
      c.set = true;
      write(*value, c.value);
    }
  }

  template <class C, class T> const C* write_all(const T* values, std::size_t count) {
    if constexpr (std::is_same_v<C, T>) {
      return values;
    } else {
      C* items = allocate<C>(values ? count : 0); // the library refuses a null with a count
      for (std::size_t i = 0; items && i < count; ++i) write(values[i], items[i]);
      return items;
    }
  }

private:
  template <class List> using ItemOf = std::remove_const_t<std::remove_pointer_t<decltype(List::items)>>;

  template <class C> C* allocate(std::size_t count) {
    if (count == 0) return nullptr;
    blocks_.push_back(Block(new C[count](), [](void* block) { delete[] static_cast<C*>(block); }));
    return static_cast<C*>(blocks_.back().get());
  }

  using Block = std::unique_ptr<void, void (*)(void*)>;
  std::vector<Block> blocks_;
};

/// Copies C structs into values, whose memory it uses again.
struct Reader {
  template <class T, class C> void operator()(const char*, T& value, const C& c) const { read(value, c); }

  template <class T, class C> void read(T& value, const C& c) const {
    if constexpr (is_number<T>) {
      value = static_cast<T>(c);
    } else {
      Fields<T>::each(*this, value, c);
    }
  }

  void read(std::string& text, const char* c) const { text = c; }
  void read(Name& name, const char* c) const { name = c; }

  template <class T, class C> void read(Maybe<T>& value, const C& c) const {
    value = c.set ? Maybe<T>(c.value) : Maybe<T>();
  }

  template <class T, class List> void read(std::vector<T>& values, const List& c) const {
    read_all(values, c.items, c.count);
  }

  template <class T, class C> void read(std::optional<T>& value, const C& c) const {
    if constexpr (std::is_pointer_v<C>) {
      c ? read(value ? *value : value.emplace(), *c) : value.reset();
    } else {
      c.set ? read(value.emplace(), c.value) : value.reset();
    }
  }

  template <class T, class C> void read_all(std::vector<T>& values, const C* items, std::size_t count) const {
    values.resize(count);
    for (std::size_t i = 0; i < count; ++i) read(values[i], items[i]);
  }
};

inline kehai_call start(uint64_t handle, int32_t operation) {
  return kehai_start(KEHAI_ABI, handle, operation, nullptr, 0);
}

template <class T> kehai_call start(uint64_t handle, int32_t operation, Span<T> items) {
  using C = std::conditional_t<std::is_same_v<T, std::string>, const char*, typename Fields<T>::C>;
  Writer writer;
  return kehai_start(KEHAI_ABI, handle, operation, writer.write_all<C>(items.data(), items.size()), items.size());
}

inline kehai_call start(uint64_t handle, int32_t operation, Span<Agent> agents) {
  static_assert(sizeof(Agent) == sizeof(kehai_agent) && std::is_standard_layout_v<Agent> &&
                offsetof(Agent, facing) == offsetof(kehai_agent, facing));
  return kehai_start(KEHAI_ABI, handle, operation, agents.data(), agents.size());
}

template <class T> Span<T> one(const T& item) { return Span<T>(&item, 1); }

} // namespace kehai::detail

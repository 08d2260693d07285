#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace labbench {

using Value = std::variant<std::int64_t, double, std::string>;

// Numbers get the shortest text that reads back exactly.
std::string to_text(const Value& value);

// Named values in the order they were set: what a user can sweep, select, group and export.
class Fields {
 public:
  using Entry = std::pair<std::string, Value>;

  void set(std::string_view name, Value value);
  void set_all(const Fields& other);
  void erase(std::string_view name);
  void reserve(std::size_t count) { entries_.reserve(count); }

  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] bool is(std::string_view name, const Value& value) const {
    return has(name) && *find(name) == value;
  }
  [[nodiscard]] std::optional<double> number_if_set(std::string_view name) const {
    return has(name) ? std::optional(number(name)) : std::nullopt;
  }

  // These throw std::runtime_error if the field is absent or of another type.
  [[nodiscard]] std::int64_t integer(std::string_view name) const;
  [[nodiscard]] double number(std::string_view name) const;
  [[nodiscard]] const std::string& text(std::string_view name) const;

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace labbench

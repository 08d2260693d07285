#include "agent/protocol/fields.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace labbench {
namespace {

template <class T>
const T& typed(const Value* value, std::string_view name) {
  if (const T* found = std::get_if<T>(value)) return *found;
  throw std::runtime_error("\"" + std::string(name) + "\" is missing or of the wrong type");
}

}  // namespace

std::string to_text(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  std::array<char, 32> digits{};
  const auto print = [&](auto number) {
    return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  };
  const auto* whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr ? print(*whole) : print(std::get<double>(value));
}

void Fields::set(std::string_view name, Value value) {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  if (found == entries_.end()) {
    entries_.emplace_back(name, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

void Fields::set_all(const Fields& other) {
  for (const auto& [name, value] : other) set(name, value);
}

void Fields::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

const Value* Fields::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  return found == entries_.end() ? nullptr : &found->second;
}

std::int64_t Fields::integer(std::string_view name) const {
  return typed<std::int64_t>(find(name), name);
}

double Fields::number(std::string_view name) const {
  const Value* value = find(name);
  if (const auto* whole = std::get_if<std::int64_t>(value)) return static_cast<double>(*whole);
  return typed<double>(value, name);
}

const std::string& Fields::text(std::string_view name) const {
  return typed<std::string>(find(name), name);
}

}  // namespace labbench

#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "agent/protocol/failure.h"
#include "agent/protocol/fields.h"
#include "agent/protocol/json_size.h"

// Structs to JSON and back, from the one list in their `members`. An empty optional is left out;
// an enum is its name; a variant is {"<kName of the alternative>": ...}; Fields are an object.
// Slow to compile: include it in source files only.
namespace labbench::json {

using Json = nlohmann::json;

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
Json write(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_same_v<T, Value>) {
    return std::visit([](const auto& held) { return Json(held); }, value);
  } else if constexpr (kIs<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(write(item));
    return array;
  } else {
    Json object = Json::object();
    const auto put = [&]<class Member>(std::string_view name, const Member& member) {
      if constexpr (kIs<Member, std::optional>) {
        if (member) object[std::string(name)] = write(*member);
      } else {
        object[std::string(name)] = write(member);
      }
    };
    if constexpr (std::is_same_v<T, Fields>) {
      for (const auto& [name, field] : value) put(name, field);
    } else if constexpr (kIs<T, std::variant>) {
      std::visit([&](const auto& held) { put(held.kName, held); }, value);
    } else {
      const_cast<T&>(value).members(put);  // `put` only reads
    }
    return object;
  }
}

// A place in a document. `read` also takes those of other parsers, if they have these members.
struct Place {
  const Json& json;

  [[nodiscard]] bool is_null() const { return json.is_null(); }
  [[nodiscard]] bool is_integer() const { return json.is_number_integer(); }
  [[nodiscard]] bool is_number() const { return json.is_number(); }
  // The rest throw if it is of another kind.
  template <class T>
  [[nodiscard]] T as() const {
    return json.get<T>();
  }
  [[nodiscard]] std::optional<Place> find(std::string_view name) const {
    const auto& object = json.get_ref<const Json::object_t&>();
    const auto found = object.find(name);
    return found == object.end() ? std::nullopt : std::optional(Place{found->second});
  }
  void for_each_item(const auto& visit) const {
    for (const Json& item : json.get_ref<const Json::array_t&>()) visit(Place{item});
  }
  void for_each_member(const auto& visit) const {
    for (const auto& [name, it] : json.get_ref<const Json::object_t&>()) visit(name, Place{it});
  }
};

template <class T>
void read_from(const auto& place, T& value);

template <class... Alternatives>
void read_variant(const auto& place, std::variant<Alternatives...>& value) {
  const auto try_one = [&]<class One>() {
    const auto found = place.find(One::kName);
    if (found) read_from(*found, value.template emplace<One>());
    return found.has_value();
  };
  if (!(try_one.template operator()<Alternatives>() || ...)) {
    throw std::runtime_error("an object of an unknown kind");
  }
}

void read_fields(const auto& place, Fields& fields) {
  constexpr std::size_t kMostFields = 50'000;  // setting one takes a look at all the others
  place.for_each_member([&](std::string_view name, const auto& field) {
    if (fields.size() == kMostFields) throw std::runtime_error("an object has too many members");
    fields.set(name, field.is_integer()  ? Value(field.template as<std::int64_t>())
                     : field.is_number() ? Value(field.template as<double>())
                                         : Value(field.template as<std::string>()));
  });
}

template <class T>
void read_from(const auto& place, T& value) {
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double> ||
                std::is_same_v<T, std::string>) {
    value = place.template as<T>();
  } else if constexpr (std::is_integral_v<T>) {
    using Widest = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    if (!place.is_integer() || !std::in_range<T>(place.template as<Widest>()))
      throw std::runtime_error("a value is not a whole number of the right size");
    value = static_cast<T>(place.template as<Widest>());
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    place.for_each_item([&](const auto& item) {
      value.push_back(item.is_null() ? std::numeric_limits<double>::quiet_NaN()
                                     : item.template as<double>());
    });
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto name = place.template as<std::string>();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw std::runtime_error("unknown value " + name.substr(0, 80));
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_same_v<T, Fields>) {
    read_fields(place, value);
  } else if constexpr (kIs<T, std::vector>) {
    place.for_each_item([&](const auto& item) { read_from(item, value.emplace_back()); });
    value.shrink_to_fit();
  } else if constexpr (kIs<T, std::variant>) {
    read_variant(place, value);
  } else {
    value.members([&]<class Member>(std::string_view name, Member& member) {
      const auto found = place.find(name);
      if constexpr (kIs<Member, std::optional>) {
        if (found) read_from(*found, member.emplace());
      } else {
        if (!found) throw std::runtime_error("no \"" + std::string(name) + "\"");
        read_from(*found, member);
      }
    });
  }
}

template <class T>
void read(const Json& from, T& value) {
  read_from(Place{from}, value);
}

// Bytes that are not UTF-8, as a device may report, become U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
std::string print(const T& value) {
  return dump(write(value));
}

// For text from anywhere. Its exceptions are short, and say nothing of the library.
inline Json parse_document(std::string_view text) {
  require_modest(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw std::runtime_error(error.byte > text.size() ? "its JSON is cut short"
                                                      : "it is not JSON in UTF-8, at byte " +
                                                            std::to_string(error.byte));
  }
}

template <class T>
T parse(std::string_view text) {
  T value;
  read(parse_document(text), value);
  return value;
}

}  // namespace labbench::json

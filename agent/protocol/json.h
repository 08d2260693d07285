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

template <class T>
void read(const Json& from, T& value);

template <class... Alternatives>
void read_variant(const Json& from, std::variant<Alternatives...>& value) {
  const auto try_one = [&]<class One>() {
    const auto found = from.find(One::kName);
    if (found != from.end()) read(*found, value.template emplace<One>());
    return found != from.end();
  };
  if (!(try_one.template operator()<Alternatives>() || ...)) {
    throw std::runtime_error("an object of an unknown kind");
  }
}

template <class T>
void read(const Json& from, T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    from.get_to(value);
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    for (const Json& item : from.get_ref<const Json::array_t&>()) {
      value.push_back(item.is_null() ? std::numeric_limits<double>::quiet_NaN()
                                     : item.get<double>());
    }
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find(names, from.get_ref<const std::string&>());
    if (found == names.end()) throw std::runtime_error("unknown value " + from.dump());
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_same_v<T, Fields>) {
    for (const auto& [name, field] : from.get_ref<const Json::object_t&>()) {
      if (field.is_number_integer()) {
        value.set(name, field.template get<std::int64_t>());
      } else if (field.is_number()) {
        value.set(name, field.template get<double>());
      } else {
        value.set(name, field.template get<std::string>());
      }
    }
  } else if constexpr (kIs<T, std::vector>) {
    value.reserve(from.size());
    for (const Json& item : from.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
  } else if constexpr (kIs<T, std::variant>) {
    read_variant(from, value);
  } else {
    value.members([&]<class Member>(std::string_view name, Member& member) {
      const auto found = from.find(name);
      if constexpr (kIs<Member, std::optional>) {
        if (found != from.end()) read(*found, member.emplace());
      } else {
        if (found == from.end()) throw std::runtime_error("no \"" + std::string(name) + "\"");
        read(*found, member);
      }
    });
  }
}

// Bytes that are not UTF-8, as a device may report, become U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
std::string print(const T& value) {
  return dump(write(value));
}

template <class T>
T parse(std::string_view text) {
  T value;
  read(Json::parse(text), value);
  return value;
}

}  // namespace labbench::json

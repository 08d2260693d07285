#include "agent/workloads/onnx/inputs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "agent/protocol/failure.h"
#include "agent/protocol/model_spec.h"
#include "agent/protocol/text.h"
#include "kernels/matrix/random.h"

namespace labbench::agent::onnx {
namespace {

struct Type {
  std::string_view name;
  std::size_t bytes = 0;
  int fraction_bits = 0;  // of a floating-point type
};

// By ONNX's number.
constexpr std::array<Type, 17> kTypes{{{"undefined"},
                                       {"float32", 4, 23},
                                       {"uint8", 1},
                                       {"int8", 1},
                                       {"uint16", 2},
                                       {"int16", 2},
                                       {"int32", 4},
                                       {"int64", 8},
                                       {"string"},
                                       {"bool", 1},
                                       {"float16", 2, 10},
                                       {"float64", 8, 52},
                                       {"uint32", 4},
                                       {"uint64", 8},
                                       {"complex64"},
                                       {"complex128"},
                                       {"bfloat16", 2, 7}}};

Type type_of(int number) {
  return number >= 0 && number < std::ssize(kTypes) ? kTypes.at(static_cast<std::size_t>(number))
                                                    : Type{"a type of under 8 bits, or FP8"};
}

int exponent_bits(const Type& type) {
  return 8 * static_cast<int>(type.bytes) - 1 - type.fraction_bits;
}

// From 1/16 up to 1 in size, with either sign: nothing overflows, and nothing is subnormal.
std::uint64_t small_float(const Type& type, std::uint64_t random) {
  const std::uint64_t bias = (std::uint64_t{1} << (exponent_bits(type) - 1)) - 1;
  return ((random & 1) << (8 * type.bytes - 1)) |
         ((bias - 1 - (random >> 1 & 3)) << type.fraction_bits) |
         (random >> (64 - type.fraction_bits));
}

bool mentions(const std::string& name, std::string_view word) {
  return as_identifier(name).find(word) != std::string::npos;
}

[[noreturn]] void refuse(const std::string& why) { throw RunFailure(Reason::unsupported, why); }

// The axis of each input that is its batch, or -1. Names decide, if any says so. Otherwise it is
// the first axis of the inputs that have more, unless that is named like a sequence.
std::vector<std::ptrdiff_t> batch_axes(std::span<const Input> inputs) {
  std::vector<std::ptrdiff_t> axes;
  std::size_t rank = 1;
  for (const Input& input : inputs) {
    const auto named = std::ranges::find_if(input.dimensions,
                                            [](const auto& it) { return mentions(it, "batch"); });
    axes.push_back(named == input.dimensions.end() ? -1 : named - input.dimensions.begin());
    if (input.shape.size() > 1) rank = 2;
  }
  if (std::ranges::count(axes, -1) < std::ssize(axes)) return axes;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const auto is_hinted = [&](const char* word) {
      return mentions(inputs[at].dimensions[0], word);
    };
    if (inputs[at].shape.size() >= rank &&
        std::ranges::none_of(std::array{"seq", "len", "time", "step", "frame", "token"}, is_hinted))
      axes[at] = 0;
  }
  return axes;
}

void settle_shape(Input& input, std::ptrdiff_t batch_axis, const Fields& parameters,
                  std::set<std::string>& used) {
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
    if (input.shape[axis] >= 0) continue;
    const std::string name = input.dimensions[axis].empty()
                                 ? input.name + "_" + std::to_string(axis)
                                 : input.dimensions[axis];
    if (const std::string key = dimension_parameter(name); parameters.has(key)) {
      input.shape[axis] = parameters.integer(*used.insert(key).first);
    } else if (std::cmp_equal(axis, batch_axis)) {
      input.shape[axis] = parameters.integer("batch");
    } else {
      refuse("the input " + input.name + " has an open dimension; set it, as in dims: {" + name +
             ": 128}");
    }
  }
  if (batch_axis < 0 || parameters.is("batch", input.shape[static_cast<std::size_t>(batch_axis)]))
    return;
  refuse("the model cannot take a batch of " + to_text(parameters.integer("batch")) +
         ": its input " + input.name + " is " + describe(input) +
         "; set `batch` to its own, or to none if it has no batch dimension");
}

}  // namespace

void settle_shapes(std::span<Input> inputs, const Fields& parameters) {
  std::set<std::string> used;
  const bool has_batch = !parameters.is("batch", "none");
  const std::vector<std::ptrdiff_t> axes = batch_axes(inputs);
  for (std::size_t at = 0; at < inputs.size(); ++at)
    settle_shape(inputs[at], has_batch ? axes[at] : -1, parameters, used);
  if (has_batch && std::ranges::count(axes, -1) == std::ssize(axes))
    refuse("no input of the model has a dimension that is known to be a batch; set `batch: none`");
  for (const auto& [name, value] : parameters) {
    if (name.starts_with(kDimensionPrefix) && !used.contains(name))
      refuse("the model has no open dimension " + name.substr(kDimensionPrefix.size()) +
             "; take it out of `dims`");
  }
}

std::size_t element_bytes(int type) { return type_of(type).bytes; }

std::string describe(const Input& input) {
  std::string shape;
  for (const std::int64_t extent : input.shape)
    shape += (shape.empty() ? "" : "x") + to_text(extent);
  return std::string(type_of(input.type).name) + "[" + shape + "]";
}

void fill(const Input& input, std::span<std::byte> data, std::uint64_t seed, std::uint64_t stream) {
  static_assert(std::endian::native == std::endian::little);
  const Type type = type_of(input.type);
  const bool is_mask = mentions(input.name, "mask") && type.fraction_bits == 0;
  kernels::Random random(seed, stream);
  for (std::size_t at = 0; at < data.size(); at += type.bytes) {
    std::uint64_t bits = random.next();
    // Wide integers are indices into tables of unknown length, and bytes are pixels.
    if (type.fraction_bits > 0) {
      bits = small_float(type, bits);
    } else if (is_mask || type.bytes > 1 || type.name == "bool") {
      bits = is_mask ? 1 : bits & 1;
    }
    std::memcpy(&data[at], &bits, type.bytes);
  }
}

bool has_nan(int number, std::span<const std::byte> data) {
  const Type type = type_of(number);
  if (type.fraction_bits == 0) return false;
  const std::uint64_t infinity = ((std::uint64_t{1} << exponent_bits(type)) - 1)
                                 << type.fraction_bits;
  const std::uint64_t sign = std::uint64_t{1} << (8 * type.bytes - 1);
  for (std::size_t at = 0; at < data.size(); at += type.bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &data[at], type.bytes);
    if ((bits & ~sign) > infinity) return true;
  }
  return false;
}

}  // namespace labbench::agent::onnx

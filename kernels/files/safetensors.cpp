#include "kernels/files/safetensors.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <limits>
#include <set>
#include <system_error>

#include "kernels/files/replace_file.h"
#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using tensor_core::Encoding;

static_assert(std::endian::native == std::endian::little);
using LengthBytes = std::array<std::uint8_t, 8>;

// The format's own limit.
constexpr std::uint64_t kMostHeaderBytes = 100'000'000;
constexpr const char* kMetadata = "__metadata__";

struct Dtype {
  std::string_view name;
  std::uint64_t bytes;
  std::optional<Encoding> encoding;
};

constexpr std::array<Dtype, 15> kDtypes{{{"F32", 4, Encoding::fp32},
                                         {"F16", 2, Encoding::fp16},
                                         {"BF16", 2, Encoding::bf16},
                                         {"F8_E4M3", 1, Encoding::e4m3},
                                         {"F8_E5M2", 1, Encoding::e5m2},
                                         {"F64", 8},
                                         {"BOOL", 1},
                                         {"I8", 1},
                                         {"U8", 1},
                                         {"I16", 2},
                                         {"U16", 2},
                                         {"I32", 4},
                                         {"U32", 4},
                                         {"I64", 8},
                                         {"U64", 8}}};

const Dtype* find_dtype(std::string_view name) {
  const auto* found = std::ranges::find(kDtypes, name, &Dtype::name);
  return found == kDtypes.end() ? nullptr : found;
}

// Escaped and cut short, as it may come from the file.
std::string shown(const std::string& name) {
  constexpr std::size_t kMost = 120;
  return json(name.substr(0, kMost)).dump(-1, ' ', false, json::error_handler_t::replace);
}

// Nothing if it overflows.
std::optional<std::uint64_t> bytes_for(const std::vector<std::uint64_t>& shape,
                                       const Dtype& dtype) {
  if (std::ranges::count(shape, 0U) > 0) return 0;
  std::uint64_t bytes = dtype.bytes;
  for (const std::uint64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return bytes;
}

std::vector<std::uint64_t> whole_numbers(const json& entry, const std::string& key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(),
                   [](const json& it) { return it.is_number_unsigned(); })) {
    throw std::invalid_argument(key + " must be a list of whole numbers, none below 0");
  }
  return list->get<std::vector<std::uint64_t>>();
}

TensorInfo parse_tensor(const json& entry, std::uint64_t data_start, std::uint64_t data_bytes) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw std::invalid_argument("it has no dtype");
  const std::vector<std::uint64_t> range = whole_numbers(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1]) {
    throw std::invalid_argument("data_offsets must be a start and an end that is not before it");
  }
  if (range[1] > data_bytes) {
    throw std::invalid_argument("it ends at byte " + std::to_string(range[1]) +
                                " of the data, but there are only " + std::to_string(data_bytes) +
                                "; is the file cut short?");
  }
  TensorInfo tensor{dtype->get<std::string>(), whole_numbers(entry, "shape"), data_start + range[0],
                    range[1] - range[0]};
  // A dtype from a later version of the format must not keep the other tensors from being read.
  if (const Dtype* known = find_dtype(tensor.dtype)) {
    const auto needed = bytes_for(tensor.shape, *known);
    if (needed != tensor.bytes) {
      throw std::invalid_argument(
          "its shape takes " + (needed ? std::to_string(*needed) : "2^64 or more") +
          " bytes, but its data_offsets span " + std::to_string(tensor.bytes));
    }
  }
  return tensor;
}

// Refuses, before any of it is built, a header that would take many times its size in memory, or
// that has two entries of one name, of which the parser would silently keep the last. The parser's
// own callback would take quadratic time. Throws std::invalid_argument.
class HeaderCheck final : public json::json_sax_t {
 public:
  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(std::int64_t /*value*/) override { return count(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return count(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return count(); }
  bool string(std::string& /*value*/) override { return count(); }
  bool binary(json::binary_t& /*value*/) override { return count(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (depth_ == 1 && !names_.insert(name).second) refuse("names " + shown(name) + " twice");
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/,
                   const json::exception& error) override {
    if (dynamic_cast<const json::out_of_range*>(&error) != nullptr)
      refuse("holds a number that is too large");
    refuse("is not valid JSON at its byte " + std::to_string(byte));
  }

 private:
  static constexpr int kMostDepth = 16;
  static constexpr int kMostValues = 4'000'000;  // a matrix takes 8

  [[noreturn]] static void refuse(const std::string& what) {
    throw std::invalid_argument("the header " + what);
  }

  bool count() {
    if (++values_ > kMostValues)
      refuse("passes the limit of " + std::to_string(kMostValues) + " values");
    return true;
  }

  bool enter() {
    if (++depth_ > kMostDepth)
      refuse("is nested deeper than the limit of " + std::to_string(kMostDepth));
    return count();
  }

  bool leave() {
    --depth_;
    return true;
  }

  int depth_ = 0;
  int values_ = 0;
  std::set<std::string> names_;
};

std::string header_for(std::span<const TensorToWrite> tensors,
                       const std::map<std::string, std::string>& metadata) {
  json header = json::object();
  if (!metadata.empty()) header[kMetadata] = metadata;
  std::uint64_t offset = 0;
  for (const TensorToWrite& tensor : tensors) {
    const auto* dtype =
        std::ranges::find(kDtypes, std::optional(tensor.encoding), &Dtype::encoding);
    if (dtype == kDtypes.end() || bytes_for(tensor.shape, *dtype) != tensor.bytes.size() ||
        header.contains(tensor.name)) {
      throw std::invalid_argument("tensor " + shown(tensor.name) +
                                  " has a wrong name, format or size");
    }
    header[tensor.name] = {{"dtype", dtype->name},
                           {"shape", tensor.shape},
                           {"data_offsets", {offset, offset + tensor.bytes.size()}}};
    offset += tensor.bytes.size();
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), 8), ' ');  // aligns the data, for readers that map the file
  return text;
}

}  // namespace

std::optional<Encoding> TensorInfo::encoding() const {
  const Dtype* known = find_dtype(dtype);
  return known == nullptr ? std::nullopt : known->encoding;
}

SafetensorsReader::SafetensorsReader(const fs::path& file) : file_(file) {
  std::error_code error;
  // Before opening, which would wait on a pipe.
  if (!fs::is_regular_file(file, error)) fail(error ? error.message() : "it is not a regular file");
  stream_.open(file, std::ios::binary | std::ios::ate);
  if (!stream_) fail(std::strerror(errno));
  read_header(static_cast<std::uint64_t>(stream_.tellg()));
  require_no_overlap();
}

void SafetensorsReader::fail(const std::string& what) const {
  throw BadFile(file_.string() + ": " + what);
}

void SafetensorsReader::read_header(std::uint64_t file_bytes) {
  LengthBytes length{};
  if (file_bytes < length.size()) fail("it is too short for a safetensors file");
  read_at(0, length);
  const auto header_bytes = std::bit_cast<std::uint64_t>(length);
  if (header_bytes > std::min(kMostHeaderBytes, file_bytes - length.size())) {
    fail("it has " + std::to_string(file_bytes) + " bytes and announces a header of " +
         std::to_string(header_bytes) + "; it is cut short, or not a safetensors file");
  }
  std::vector<std::uint8_t> text(static_cast<std::size_t>(header_bytes));
  read_at(length.size(), text);

  try {
    HeaderCheck check;
    json::sax_parse(text, &check);
  } catch (const std::invalid_argument& error) {
    fail(error.what());
  }
  const json header = json::parse(text);
  if (!header.is_object()) fail("the header is not a JSON object");
  const std::uint64_t data_start = length.size() + header_bytes;
  for (const auto& entry : header.items()) {
    if (entry.key() == kMetadata) continue;
    try {
      tensors_[entry.key()] = parse_tensor(entry.value(), data_start, file_bytes - data_start);
    } catch (const std::invalid_argument& error) {
      fail("tensor " + shown(entry.key()) + ": " + error.what());
    }
  }
}

void SafetensorsReader::require_no_overlap() const {
  std::multimap<std::uint64_t, const std::string*> by_offset;
  for (const auto& [name, info] : tensors_) {
    if (info.bytes > 0) by_offset.emplace(info.offset, &name);
  }
  std::uint64_t end = 0;
  for (const auto& [offset, name] : by_offset) {
    if (offset < end) fail("tensor " + shown(*name) + ": its data overlaps another tensor's");
    end = offset + tensors_.at(*name).bytes;
  }
}

const TensorInfo& SafetensorsReader::tensor(const std::string& name) const {
  if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
  constexpr std::size_t kMostListed = 6;
  std::string others;
  std::size_t listed = 0;
  for (auto it = tensors_.begin(); it != tensors_.end() && listed < kMostListed; ++it, ++listed) {
    others += (listed > 0 ? ", " : "") + shown(it->first);
  }
  if (listed < tensors_.size())
    others += " and " + std::to_string(tensors_.size() - listed) + " more";
  fail("there is no tensor " + shown(name) + "; it has " + (listed > 0 ? others : "none"));
}

std::vector<std::uint8_t> SafetensorsReader::read(const std::string& name) {
  const TensorInfo& info = tensor(name);
  if (info.bytes > std::numeric_limits<std::ptrdiff_t>::max()) throw std::bad_alloc();
  std::vector<std::uint8_t> data(static_cast<std::size_t>(info.bytes));
  read_at(info.offset, data);
  return data;
}

void SafetensorsReader::read_at(std::uint64_t offset, std::span<std::uint8_t> into) {
  stream_.seekg(static_cast<std::streamoff>(offset));
  if (!stream_.read(reinterpret_cast<char*>(into.data()), std::ssize(into))) {
    throw std::runtime_error("cannot read " + file_.string() + " from byte " +
                             std::to_string(offset));
  }
}

void write_safetensors(const fs::path& file, std::span<const TensorToWrite> tensors,
                       const std::map<std::string, std::string>& metadata) {
  const std::string header = header_for(tensors, metadata);
  const auto length = std::bit_cast<LengthBytes>(std::uint64_t{header.size()});
  std::vector<std::span<const std::byte>> parts{as_bytes(std::span(length)),
                                                as_bytes(std::span(header))};
  for (const TensorToWrite& tensor : tensors) parts.push_back(as_bytes(tensor.bytes));
  replace_file(file, parts);
}

}  // namespace labbench::kernels

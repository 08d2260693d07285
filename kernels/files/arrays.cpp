// Dense binary arrays: NumPy's .npy, and the tensors of a safetensors file.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <vector>

#include "kernels/files/readers.h"
#include "kernels/files/safetensors.h"

namespace labbench::kernels {
namespace {

using tensor_core::Encoding;

// All that version 1 can hold. Only an array of records needs more.
constexpr int kMostNpyHeaderBytes = 65535;

template <class T>
double value_at(const std::uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

template <Encoding kEncoding, class Code>
double decoded_at(const std::uint8_t* bytes) {
  static const std::vector<double> kValues = [] {
    std::vector<double> values(std::size_t{1} << 8 * sizeof(Code));
    for (std::uint32_t code = 0; code < values.size(); ++code)
      values[code] = decode(kEncoding, code).value;
    return values;
  }();
  return kValues[static_cast<std::size_t>(value_at<Code>(bytes))];
}

struct Element {
  std::string_view in_numpy;
  std::string_view in_safetensors;
  std::size_t bytes;
  double (*read)(const std::uint8_t*);
};

constexpr std::array<Element, 15> kElements{
    {{"f4", "F32", 4, value_at<float>},
     {"f8", "F64", 8, value_at<double>},
     {"f2", "F16", 2, decoded_at<Encoding::fp16, std::uint16_t>},
     {"-", "BF16", 2, decoded_at<Encoding::bf16, std::uint16_t>},
     {"-", "F8_E4M3", 1, decoded_at<Encoding::e4m3, std::uint8_t>},
     {"-", "F8_E5M2", 1, decoded_at<Encoding::e5m2, std::uint8_t>},
     {"b1", "BOOL", 1, value_at<std::uint8_t>},
     {"i1", "I8", 1, value_at<std::int8_t>},
     {"i2", "I16", 2, value_at<std::int16_t>},
     {"i4", "I32", 4, value_at<std::int32_t>},
     {"i8", "I64", 8, value_at<std::int64_t>},
     {"u1", "U8", 1, value_at<std::uint8_t>},
     {"u2", "U16", 2, value_at<std::uint16_t>},
     {"u4", "U32", 4, value_at<std::uint32_t>},
     {"u8", "U64", 8, value_at<std::uint64_t>}}};

struct Array {
  std::string name;
  const Element* element;
  std::vector<std::uint64_t> shape;
  bool by_columns = false;

  [[noreturn]] void fail(const std::string& what) const { throw BadFile(name + ": " + what); }

  void check() const {
    if (element == kElements.end())
      fail("its elements are not real numbers of a known type; convert them to float32");
    if (shape.size() != 2)
      fail("a matrix has 2 dimensions, and this has " + std::to_string(shape.size()) +
           "; reshape it to outputs x inputs");
    if (!is_usable_shape(shape[0], shape[1])) fail(kUnusableShape);
  }

  [[nodiscard]] Csr compress(const std::vector<std::uint8_t>& bytes) const {
    const auto rows = static_cast<std::size_t>(shape[0]);
    std::vector<float> values(static_cast<std::size_t>(shape[1]));
    Csr matrix(values.size(), rows * values.size());
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < values.size(); ++column) {
        const double value =
            element->read(&bytes[(by_columns ? column * rows + row : row * values.size() + column) *
                                 element->bytes]);
        if (!is_usable_weight(value))
          fail("at [" + std::to_string(row) + ", " + std::to_string(column) +
               "]: " + kUnusableWeight);
        values[column] = static_cast<float>(value);
      }
      matrix.add_row(values);
    }
    return matrix;
  }
};

// What follows a key of the header, which is a Python dictionary.
std::string_view after_key(std::string_view header, const std::string& key,
                           const std::string& name) {
  const std::size_t start =
      header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (start == std::string_view::npos) throw BadFile(name + ": its header has no " + key);
  return header.substr(start);
}

std::vector<std::uint64_t> numbers_in_tuple(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  text = text.substr(0, text.find(')'));
  for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    // What is not a number counts as 0, which no shape may have.
    const char* const end =
        std::from_chars(&text[at], text.data() + text.size(), numbers.emplace_back()).ptr;
    at = end == &text[at] ? text.size() : static_cast<std::size_t>(end - text.data());
  }
  return numbers;
}

}  // namespace

Csr read_npy(std::istream& bytes, std::uint64_t size, const std::string& name) {
  const auto take = [&](std::uint64_t count, const char* part) {
    if (count > size) throw BadFile(name + ": it ends in the middle of its " + part);
    size -= count;
    std::vector<std::uint8_t> taken(static_cast<std::size_t>(count));
    if (!bytes.read(reinterpret_cast<char*>(taken.data()), std::ssize(taken)))
      throw BadFile(name + ": it cannot be read");
    return taken;
  };
  const std::vector<std::uint8_t> start = take(8, "header");
  if (std::memcmp(start.data(), "\x93NUMPY", 6) != 0 || start[6] < 1 || start[6] > 3) {
    throw BadFile(name + ": it does not start as a .npy file of version 1 to 3");
  }
  const double length = start[6] == 1 ? value_at<std::uint16_t>(take(2, "header").data())
                                      : value_at<std::uint32_t>(take(4, "header").data());
  if (length > kMostNpyHeaderBytes) {
    throw BadFile(name + ": it announces a header of " +
                  std::to_string(static_cast<std::uint64_t>(length)) + " bytes, and the limit is " +
                  std::to_string(kMostNpyHeaderBytes));
  }
  const std::vector<std::uint8_t> letters = take(static_cast<std::uint64_t>(length), "header");
  const std::string header(letters.begin(), letters.end());
  std::string_view type = after_key(header, "descr", name);
  type = type.substr(0, type.find_first_of("'\""));
  const Array array{
      name,
      std::ranges::find(kElements, type.size() == 3 ? type.substr(1) : "", &Element::in_numpy),
      numbers_in_tuple(after_key(header, "shape", name)),
      after_key(header, "fortran_order", name).starts_with("True")};
  array.check();
  const std::size_t width = array.element->bytes;
  std::vector<std::uint8_t> data = take(array.shape[0] * array.shape[1] * width, "data");
  if (size > 0) array.fail("it has " + std::to_string(size) + " bytes more than its shape takes");
  for (std::size_t at = 0; type[0] == '>' && at < data.size(); at += width)
    std::reverse(&data[at], &data[at] + width);
  return array.compress(data);
}

Csr read_tensor(SafetensorsReader& reader, const MatrixName& name) {
  const TensorInfo& tensor = reader.tensor(name.tensor);
  const Array array{name.file + ":" + name.tensor,
                    std::ranges::find(kElements, tensor.dtype, &Element::in_safetensors),
                    tensor.shape};
  array.check();
  return array.compress(reader.read(name.tensor));
}

}  // namespace labbench::kernels

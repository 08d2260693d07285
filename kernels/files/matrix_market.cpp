#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <vector>

#include "kernels/files/readers.h"
#include "kernels/files/words.h"

namespace labbench::kernels {
namespace {

struct Entry {
  std::uint32_t row;
  std::uint32_t column;
  double value;
};

class MatrixMarket {
 public:
  MatrixMarket(std::istream& text, const std::string& name) : words_(text, name) {
    read_banner();
    if (!words_.next_line()) words_.fail("the file ends before the line that gives its size");
    rows_ = words_.count("a number of rows", 1, kMostExtent);
    columns_ = words_.count("a number of columns", 1, kMostExtent);
    if (mirror_ != 0 && rows_ != columns_) words_.fail("a symmetric matrix must be square");
    if (is_array_) {
      read_array();
    } else {
      read_coordinates();
    }
    if (words_.next_line()) words_.fail("there are more entries than the size line announces");
  }

  // Entries at one place are added up, as SciPy and MATLAB do.
  Csr compressed() {
    std::ranges::stable_sort(
        entries_, {}, [](const Entry& it) { return std::uint64_t{it.row} << 32 | it.column; });
    Csr matrix(static_cast<std::size_t>(columns_), entries_.size());
    std::vector<float> values;
    std::vector<std::uint32_t> indices;
    auto entry = entries_.begin();
    for (std::uint32_t row = 0; row < rows_; ++row) {
      values.clear();
      indices.clear();
      while (entry != entries_.end() && entry->row == row) {
        double sum = 0;
        indices.push_back(entry->column);
        for (; entry != entries_.end() && entry->row == row && entry->column == indices.back();
             ++entry)
          sum += entry->value;
        if (!is_usable_weight(sum))
          words_.fail("in row " + std::to_string(row + 1) + ", " + kUnusableWeight);
        values.push_back(static_cast<float>(sum));
      }
      matrix.add_row(values, indices.data());
    }
    return matrix;
  }

 private:
  std::string choice(std::initializer_list<std::string_view> names, std::string_view what) {
    const std::string_view text = words_.word();
    std::string name = boost::to_lower_copy(std::string(text));
    if (std::ranges::count(names, name) == 0) words_.expected(what, text);
    return name;
  }

  void read_banner() {
    words_.next_line(false);
    choice({"%%matrixmarket", "%matrixmarket"}, "%%MatrixMarket");
    choice({"matrix"}, "matrix");
    is_array_ = choice({"coordinate", "array"}, "coordinate or array") == "array";
    is_pattern_ = choice({"real", "double", "integer", "unsigned-integer", "pattern"},
                         "real, integer or pattern") == "pattern";
    if (is_array_ && is_pattern_) words_.fail("an array cannot be a pattern");
    const std::string symmetry = choice({"general", "symmetric", "skew-symmetric", "hermitian"},
                                        "general, symmetric or skew-symmetric");
    mirror_ = symmetry == "general" ? 0 : symmetry == "skew-symmetric" ? -1 : 1;
  }

  void next_entry(std::uint64_t done, std::uint64_t count) {
    if (!words_.next_line())
      words_.fail("the file ends after " + std::to_string(done) + " of its " +
                  std::to_string(count) + " entries");
  }

  void add(std::uint64_t row, std::uint64_t column, double value) {
    if (value != 0 && row == column && mirror_ < 0)
      words_.fail("a skew-symmetric matrix has only zeros on its diagonal");
    words_.end_line();
    if (value == 0) return;
    const Entry entry{static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value};
    entries_.push_back(entry);
    if (mirror_ != 0 && row != column)
      entries_.push_back({entry.column, entry.row, mirror_ * value});
  }

  void read_array() {
    const std::uint64_t skipped = mirror_ < 0 ? 1 : 0;
    const std::uint64_t count =
        mirror_ == 0 ? rows_ * columns_ : (rows_ - skipped) * (rows_ - skipped + 1) / 2;
    words_.end_line();
    std::uint64_t done = 0;
    for (std::uint64_t column = 0; column < columns_; ++column) {
      for (std::uint64_t row = mirror_ == 0 ? 0 : column + skipped; row < rows_; ++row) {
        next_entry(done++, count);
        add(row, column, words_.weight());
      }
    }
  }

  void read_coordinates() {
    const std::uint64_t count = words_.count("a number of entries", 0, kMostExtent * kMostExtent);
    words_.end_line();
    bool has_lower = false;
    bool has_upper = false;
    for (std::uint64_t done = 0; done < count; ++done) {
      next_entry(done, count);
      const std::uint64_t row = words_.count("a row", 1, rows_) - 1;
      const std::uint64_t column = words_.count("a column", 1, columns_) - 1;
      has_lower = has_lower || row > column;
      has_upper = has_upper || row < column;
      if (mirror_ != 0 && has_lower && has_upper)
        words_.fail(
            "a symmetric matrix lists one triangle, and this has entries in both; is it "
            "`general`?");
      add(row, column, is_pattern_ ? 1 : words_.weight());
    }
  }

  Words words_;
  bool is_array_ = false;
  bool is_pattern_ = false;
  int mirror_ = 0;  // what an entry is multiplied by to give the one across the diagonal
  std::uint64_t rows_ = 0;
  std::uint64_t columns_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace

Csr read_matrix_market(std::istream& text, const std::string& name) {
  return MatrixMarket(text, name).compressed();
}

}  // namespace labbench::kernels

// The Deep Learning Matrix Collection's format: a line each for the sizes, the rows' offsets and
// the columns.

#include <algorithm>
#include <vector>

#include "kernels/files/readers.h"
#include "kernels/files/words.h"
#include "kernels/matrix/generate.h"

namespace labbench::kernels {

Csr read_smtx(std::istream& text, const std::string& name, std::uint64_t seed) {
  Words words(text, name);
  words.next_line();
  const std::uint64_t rows = words.count("a number of rows", 1, kMostExtent);
  const std::uint64_t columns = words.count("a number of columns", 1, kMostExtent);
  const std::uint64_t nonzeros = words.count("a number of non-zeros", 0, rows * columns);
  words.end_line();

  words.make_room_for(std::max(rows, nonzeros));
  words.next_line();
  std::vector<std::uint64_t> offsets{words.count("a first offset", 0, 0)};
  while (offsets.size() < rows)
    offsets.push_back(words.count("an offset", offsets.back(), nonzeros));
  offsets.push_back(words.count("a last offset", nonzeros, nonzeros));
  words.end_line();

  words.next_line();
  std::vector<std::uint32_t> indices;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto first = std::ssize(indices);
    while (indices.size() < offsets[row + 1])
      indices.push_back(static_cast<std::uint32_t>(words.count("a column", 0, columns - 1)));
    std::sort(indices.begin() + first, indices.end());
    if (std::adjacent_find(indices.begin() + first, indices.end()) != indices.end()) {
      words.fail("row " + std::to_string(row) + " lists a column twice");
    }
  }
  words.end_line();
  if (words.next_line()) words.fail("there is more than the three lines of this format");

  std::vector<float> values(indices.size());
  generate_weights({.rows = 1, .columns = values.size(), .seed = seed}, values);
  const std::vector<std::size_t> starts(offsets.begin(), offsets.end());
  return Csr({values.data(), starts.size() - 1, static_cast<std::size_t>(columns), starts.data(),
              indices.data()});
}

}  // namespace labbench::kernels

#include "kernels/matrix/prune.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels {
namespace {

// Zeroes all but the `kept` largest in magnitude.
template <class T>
void keep_largest(std::span<T> values, std::size_t kept, std::vector<T>& sizes) {
  if (kept >= values.size()) return;
  sizes.resize(values.size());
  std::ranges::transform(values, sizes.begin(), [](T value) { return std::abs(value); });
  std::ranges::nth_element(sizes, sizes.begin() + kept, std::greater());
  const T edge = sizes[kept];
  auto ties = std::count(sizes.begin(), sizes.begin() + kept, edge);
  for (T& value : values) {
    if (std::abs(value) < edge || (std::abs(value) == edge && ties-- <= 0)) value = 0;
  }
}

std::size_t units_kept(std::uint64_t rows, std::uint64_t columns, double sparsity,
                       std::size_t there_are) {
  const std::uint64_t units = rows * columns;
  const auto zeroed =
      static_cast<std::uint64_t>(std::llround(static_cast<double>(units) * sparsity));
  return static_cast<std::size_t>(std::min<std::uint64_t>(units - zeroed, there_are));
}

void prune_groups(Csr& matrix, std::size_t kept, std::size_t group) {
  std::vector<float> sizes;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t at = matrix.row_start[row], end = at; at < matrix.row_start[row + 1];
         at = end) {
      while (end < matrix.row_start[row + 1] &&
             matrix.columns[end] / group == matrix.columns[at] / group)
        ++end;
      keep_largest(matrix.values.span().subspan(at, end - at), kept, sizes);
    }
  }
}

void prune_blocks(Csr& matrix, std::size_t height, std::size_t width, double sparsity) {
  std::vector<double> squares;  // of the blocks that are not zero already
  std::vector<std::size_t> block_of(matrix.nonzeros());
  std::unordered_map<std::size_t, std::size_t> in_these_rows;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    if (row % height == 0) in_these_rows = {};
    for (std::size_t at = matrix.row_start[row]; at < matrix.row_start[row + 1]; ++at) {
      const auto [place, is_new] =
          in_these_rows.try_emplace(matrix.columns[at] / width, squares.size());
      if (is_new) squares.push_back(0);
      squares[block_of[at] = place->second] += double{matrix.values[at]} * matrix.values[at];
    }
  }
  std::vector<double> sizes;
  keep_largest(std::span(squares),
               units_kept(ceil_div(matrix.rows(), height), ceil_div(matrix.depth, width), sparsity,
                          squares.size()),
               sizes);
  for (std::size_t at = 0; at < block_of.size(); ++at) {
    if (squares[block_of[at]] == 0) matrix.values[at] = 0;
  }
}

}  // namespace

Csr prune_by_magnitude(Csr matrix, const Pattern& pattern, double sparsity) {
  switch (pattern.kind) {
    case Pattern::Kind::random: {
      const std::size_t kept = units_kept(matrix.rows(), matrix.depth, sparsity, matrix.nonzeros());
      if (kept == matrix.nonzeros()) return matrix;
      std::vector<float> sizes;
      keep_largest(matrix.values.span().first(matrix.nonzeros()), kept, sizes);
      break;
    }
    case Pattern::Kind::n_of_m: prune_groups(matrix, pattern.first, pattern.second); break;
    case Pattern::Kind::block: prune_blocks(matrix, pattern.first, pattern.second, sparsity); break;
    case Pattern::Kind::rows: prune_blocks(matrix, 1, matrix.depth, sparsity); break;
  }
  return Csr(matrix.view());
}

}  // namespace labbench::kernels

#include "agent/workloads/gemm/problem.h"

#include <algorithm>
#include <array>

#include "agent/protocol/failure.h"
#include "kernels/files/matrix_file.h"
#include "kernels/matrix/prune.h"

namespace labbench::agent::gemm {
namespace {

// The rows' starts, the values, and the columns.
SharedFloats share(const kernels::Csr& matrix) {
  const std::array parts{as_bytes(std::span(matrix.row_start)), as_bytes(matrix.view().values()),
                         as_bytes(matrix.columns.span().first(matrix.nonzeros()))};
  SharedFloats memory =
      SharedFloats::create((parts[0].size() + parts[1].size() + parts[2].size()) / sizeof(float));
  std::byte* to = as_writable_bytes(memory.span()).data();
  for (const std::span<const std::byte> part : parts) to = std::ranges::copy(part, to).out;
  return memory;
}

}  // namespace

kernels::MatrixView weights_in(const SharedFloats& memory, const kernels::WeightRecipe& shape,
                               bool is_compressed) {
  if (!is_compressed) return {memory.span().data(), shape.rows, shape.columns};
  const auto* starts = reinterpret_cast<const std::size_t*>(memory.span().data());
  const auto* values = reinterpret_cast<const float*>(starts + shape.rows + 1);
  return {values, shape.rows, shape.columns, starts,
          reinterpret_cast<const std::uint32_t*>(values + starts[shape.rows])};
}

Problem::Problem(const RunSpec& run, Bench* bench) : recipe_(GemmSpec(run).weights) {
  if (!run.weights_file) {
    nonzeros_ = generate_weights(
        recipe_, dense_.emplace(SharedFloats::create(recipe_.rows * recipe_.columns)).span());
    return;
  }
  const kernels::Csr matrix = prune_by_magnitude(
      read_matrix(bench->checked_host_file(run.weights_file->sha256),
                  kernels::MatrixName(run.parameters.text("weights")), recipe_.seed),
      recipe_.pattern, recipe_.sparsity);
  if (matrix.rows() != recipe_.rows || matrix.depth != recipe_.columns)
    throw RunFailure(Reason::error, "the weights do not have the run's shape");
  nonzeros_ = matrix.nonzeros();
  compressed_ = share(matrix);
}

const SharedFloats& Problem::memory_for(const GemmSpec& spec) {
  if (spec.is_compressed()) return compressed_.value();
  if (!dense_)
    expand(weights_in(compressed_.value(), recipe_, true),
           dense_.emplace(SharedFloats::create(recipe_.rows * recipe_.columns)).span());
  return *dense_;
}

Checker& Problem::checker(kernels::Format format) {
  if (const auto found = checkers_.find(format); found != checkers_.end()) return found->second;
  const kernels::MatrixView weights =
      weights_in(compressed_ ? *compressed_ : dense_.value(), recipe_, compressed_.has_value());
  return checkers_.try_emplace(format, Reference{weights, format}, new_secret()).first->second;
}

}  // namespace labbench::agent::gemm

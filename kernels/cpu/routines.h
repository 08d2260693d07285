#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/matrix/number_format.h"

// The boundary between code that runs on any CPU and code built for one instruction set.
//
// Only inner loops lie behind it, with internal linkage and plain arguments. Layout, blocking and
// threads are compiled once, outside. So the linker can never pick a copy of an inline function
// that was built for a wider instruction set than the CPU has.
namespace labbench::kernels {

// Memory to pull towards the core while an inner loop works on something else.
struct Upcoming {
  const std::byte* data = nullptr;
  std::size_t bytes = 0;
};

inline constexpr std::size_t kWideRows = 6;
// One core draws about a quarter more from DRAM through four streams than through one.
inline constexpr std::size_t kSkinnyStreams = 4;
inline constexpr std::size_t kMostStripVectors = 8;

// Dense weights are stored in groups of this many vectors. In a narrow format the two halves of a
// group are zipped together, so that shifts and masks can part them and no shuffle is needed.
inline constexpr std::size_t kGroupVectors = 4;

// E4M3 reaches fp32 by way of fp16, whose exponent bias is larger by 8. Widened values are too
// small by this factor, and the row's scale makes up for it exactly.
inline constexpr float kE4m3Shortfall = 256;

// Y[rows x columns] gets one more stretch of its chains.
struct WideJob {
  const float* weights;  // [depth][kWideRows]
  const float* strips;   // packed X: [strip][depth][wide_vectors * lanes]
  float* y;
  std::size_t y_stride;
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  bool first;           // the chains start here, so Y is not read
  const float* scales;  // one a row, on the chains' last stretch; or null
  Upcoming upcoming;
};

// A panel, which is one group of rows, gets one more stretch of its chains.
struct SkinnyJob {
  const std::byte* weights;  // [k % kSkinnyStreams][k / kSkinnyStreams][panel row]
  std::size_t stream_bytes;  // from one stream to the next
  const float* x;            // [depth][columns]
  float* sums;               // [columns][panel row]
  std::size_t columns;
  std::size_t depth;
  bool first;
  Upcoming upcoming;  // in the first of kSkinnyStreams streams
  std::size_t upcoming_stream_bytes;
};

// The weights of one cache block, as groups of `group_rows` rows that advance in step.
struct SparseJob {
  const std::uint16_t* headers;  // for each group: its steps, then its rows
  std::size_t groups;
  const std::uint16_t* columns;  // [group][step][row of the group]
  const float* values;           // likewise; zero where a row has ended early
  const float* strip;            // packed X: [column][width]
  float* sums;                   // [row][width]
};

struct CsrJob {
  const std::size_t* row_start;
  std::size_t rows;
  const std::uint32_t* columns;
  const float* values;
  const float* strip;  // packed X: [column][width]
  float* sums;         // [row][width]
};

// Tensor-core chains, one for each row and each column of a panel, get one more stretch. A panel is
// one group wide. All values are finite FP8 numbers, and the chains started at zero.
struct TensorCoreJob {
  // For the value 0. Twice this fits a byte, and no sum with it reaches a real product's exponent.
  static constexpr std::int8_t kNoExponent = -64;

  const float* panel_values;           // [depth][column]
  const std::int8_t* panel_exponents;  // likewise
  const float* row_values;             // [row][row_stride]
  const std::int8_t* row_exponents;    // likewise
  std::size_t row_stride;
  std::size_t rows;
  std::size_t depth;  // a whole number of blocks
  float* sums;        // [row][column]
  std::size_t block_length;  // 16 or 32
  int grid_bits;             // 25 at most
  int result_bits;
};

// The loops for strips of X that are `width` floats wide.
struct StripRoutines {
  std::size_t width;
  // Narrow strips advance several rows at once, or the chains' latency would be the limit.
  std::size_t group_rows;
  void (*sparse)(const SparseJob&);  // adds to the sums
  void (*csr)(const CsrJob&);        // overwrites them
};

struct Routines {
  std::size_t lanes;
  std::size_t wide_vectors;    // the width of a wide tile
  std::size_t skinny_columns;  // how many columns a skinny tile keeps in registers

  void (*wide)(const WideJob&);
  void (*skinny[kFormats])(const SkinnyJob&);
  // `count` is a whole number of groups.
  void (*widen[kFormats])(const std::byte* codes, float* values, std::size_t count);
  // Copies a block of floats between two strides.
  void (*copy_block)(const float* from, std::size_t from_stride, float* to, std::size_t to_stride,
                     std::size_t rows, std::size_t columns);
  // The narrowest strip that holds `columns`, or the widest that there is.
  StripRoutines (*strip_for)(std::size_t columns);
  void (*tensor_core)(const TensorCoreJob&);

  // For roofs. Returns the floating-point operations that it did.
  std::uint64_t (*multiply_in_registers)(std::uint64_t steps);
  // Reads `bytes`, a multiple of 4 KiB, `passes` times, as 1, 2, 4 or 8 interleaved streams.
  void (*read_memory)(const std::byte* data, std::size_t bytes, std::size_t passes,
                      std::size_t streams, bool prefetch);
};

extern const Routines scalar_routines;
extern const Routines neon_routines;
extern const Routines avx2_routines;
extern const Routines avx512_routines;

}  // namespace labbench::kernels

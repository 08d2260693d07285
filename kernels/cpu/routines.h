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
inline constexpr std::size_t kWideUnroll = 4;
// One core draws about a quarter more from DRAM through four streams than through one.
inline constexpr std::size_t kSkinnyStreams = 4;
inline constexpr std::size_t kMostStripVectors = 8;
// Rows whose non-zeros lie in the same columns, and which so share each load of X.
inline constexpr std::size_t kBundleRows = 4;
inline constexpr std::size_t kMostWindowVectors = 4;
inline constexpr std::size_t kMostWindowColumns = 8;

// Dense weights are stored in groups of this many vectors. In a narrow format the two halves of a
// group are zipped together, so that shifts and masks can part them and no shuffle is needed.
inline constexpr std::size_t kGroupVectors = 4;

// E4M3 reaches fp32 by way of fp16, whose exponent bias is larger by 8. Widened values are too
// small by this factor, and the row's scale makes up for it exactly.
inline constexpr float kE4m3Shortfall = 256;

// Y[rows x columns] gets one more stretch of its chains.
struct WideJob {
  const float* weights;  // [depth][kWideRows]
  const float* strips;   // X in strips of wide_vectors * lanes columns, each as [depth][x_stride]
  std::size_t x_stride;
  std::size_t strip_stride;
  float* y;
  std::size_t y_stride;
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  bool first;           // the chains start here, so Y is not read
  const float* scales;  // one a row, on the chains' last stretch; or null
  Upcoming upcoming;
  // A line of each strip, in every kWideUnroll-th row from here on, is pulled into L2. Or null.
  const float* upcoming_x;
};

// A panel, which is one group of rows, gets one more stretch of its chains.
struct SkinnyJob {
  const std::byte* weights;  // [k % kSkinnyStreams][k / kSkinnyStreams][panel row]
  std::size_t stream_bytes;  // from one stream to the next
  const float* x;            // [depth][columns]
  float* sums;               // [columns][panel row]
  std::size_t rows;          // of the panel, which are real
  std::size_t columns;
  std::size_t depth;
  bool first;
  Upcoming upcoming;  // in the first of kSkinnyStreams streams
  std::size_t upcoming_stream_bytes;
};

// A strip of X, and where the sums of a band of rows go.
struct StripOperands {
  const float* x;  // [k][x_stride]
  std::size_t x_stride;
  float* y;  // [row][y_stride]
  std::size_t y_stride;
};

// The weights of one cache block, as groups of `group_rows` rows that advance in step.
struct BlockJob {
  const std::uint16_t* headers;  // for each group: its steps, then its rows
  std::size_t groups;
  const std::uint16_t* columns;  // [group][step][row of the group], or [group][step] for bundles
  const void* values;        // [group][step][row of the group]; zero where a row has ended early
  const float* code_values;  // what E4M3 codes stand for
  const float* earlier;      // the sums so far, as [row][width]; null where the chains start
  const float* scales;       // by row, where they end; or null
  StripOperands strip;
  Upcoming upcoming;
};

struct CsrJob {
  const std::size_t* row_start;
  std::size_t rows;
  const std::uint32_t* columns;
  const float* values;
  StripOperands strip;
};

// A slice has one row in each lane. In a step, every lane takes the X for its next weight out of a
// window of a few vectors, which a permutation does far faster than a gather could.
struct WindowJob {
  const std::uint16_t* windows;  // [step]: its first vector of X
  const std::uint8_t* places;    // [step][lane]: within the window
  const void* values;            // likewise; zero where a row's next weight lies beyond
  std::size_t steps;
  const float* x;  // transposed and aligned: [column][x_stride]
  std::size_t x_stride;
  float* sums;  // [column][lane]; from E4M3, too small by kE4m3Shortfall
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
  std::size_t depth;         // a whole number of blocks
  float* sums;               // [row][column]
  std::size_t block_length;  // 16 or 32
  int grid_bits;             // 25 at most
  int result_bits;
};

// The loops for strips of X that are `width` floats wide.
struct StripRoutines {
  std::size_t width;
  // Narrow strips advance several rows at once, or the chains' latency would be the limit.
  std::size_t group_rows;
  void (*fp32_block)(const BlockJob&);
  void (*e4m3_block)(const BlockJob&);
  void (*csr)(const CsrJob&);  // not for bundles
};

using WindowRoutine = void (*)(const WindowJob&);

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
  // y[row][column] = sums[column][row of a panel] * scales[row], where `scales` may be null.
  void (*write_panel)(const float* sums, const float* scales, float* y, std::size_t rows,
                      std::size_t columns);
  // The narrowest strip that holds `columns`, or the widest that there is.
  StripRoutines (*strip_for)(std::size_t columns);
  StripRoutines (*bundle_strip_for)(std::size_t columns);
  // For windows of 1, 2 or 4 vectors. Null if there are no vectors.
  WindowRoutine (*window_for)(Format format, std::size_t vectors, std::size_t columns);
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

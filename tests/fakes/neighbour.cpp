// A bursty, memory-heavy tenant of the same machine: it copies 256 MiB about for 20 to 500 ms,
// rests for as long on average, and so on until it is killed.

#include <cstring>
#include <thread>
#include <vector>

#include "agent/protocol/byte_stream.h"
#include "kernels/matrix/random.h"

int main() {
  using namespace labbench;
  constexpr std::size_t kPiece = std::size_t{8} << 20;
  constexpr std::size_t kPieces = 32;
  std::vector<char> memory(kPiece * kPieces, 1);
  kernels::Random random(1, 0);
  const auto later = [&] {
    return Clock::now() + std::chrono::milliseconds(20 + random.below(480));
  };
  for (std::size_t at = 0; memory.front() == 1; std::this_thread::sleep_until(later())) {
    for (const auto end = later(); Clock::now() < end; ++at) {
      std::memcpy(&memory[at % kPieces * kPiece], &memory[(at + kPieces / 2) % kPieces * kPiece],
                  kPiece);
    }
  }
}

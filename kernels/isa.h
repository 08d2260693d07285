#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace labbench::kernels {

// In rising order of preference.
enum class Isa : std::uint8_t { scalar, neon, avx2, avx512 };
inline constexpr std::array kIsas{Isa::scalar, Isa::neon, Isa::avx2, Isa::avx512};

std::string_view name_of(Isa isa);
std::optional<Isa> isa_named(std::string_view name);

// Whether it was built into this program and this CPU and system can execute it.
bool is_supported(Isa isa);
Isa best_isa();

struct Routines;
// Throws Unsupported.
const Routines& routines_for(Isa isa);

}  // namespace labbench::kernels

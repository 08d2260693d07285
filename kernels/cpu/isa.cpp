#include "kernels/isa.h"

#include <algorithm>
#include <string>

#include "kernels/cpu/routines.h"
#include "kernels/kernel.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace labbench::kernels {
namespace {

#ifdef __x86_64__
bool has_avx2() {
  // A hypervisor traps cpuid, which makes it slow.
  static const bool has_f16c = [] {
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid(1, &unused, &unused, &features, &unused) != 0 && (features & bit_F16C) != 0;
  }();
  return has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

const Routines* find_routines(Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx2 && has_avx2()) return &avx2_routines;
  if (isa == Isa::avx512 && has_avx512()) return &avx512_routines;
#elif defined(__aarch64__)
  if (isa == Isa::neon) return &neon_routines;
#endif
  return isa == Isa::scalar ? &scalar_routines : nullptr;
}

}  // namespace

std::string_view name_of(Isa isa) {
  constexpr std::array<std::string_view, kIsas.size()> kNames{"scalar", "neon", "avx2", "avx512"};
  return kNames.at(static_cast<std::size_t>(isa));
}

std::optional<Isa> isa_named(std::string_view name) {
  for (const Isa isa : kIsas) {
    if (name_of(isa) == name) return isa;
  }
  return std::nullopt;
}

bool is_supported(Isa isa) { return find_routines(isa) != nullptr; }

Isa best_isa() { return *std::find_if(kIsas.rbegin(), kIsas.rend(), is_supported); }

const Routines& routines_for(Isa isa) {
  if (const Routines* routines = find_routines(isa)) return *routines;
  throw Unsupported("this CPU has no " + std::string(name_of(isa)) + "; its best is " +
                    std::string(name_of(best_isa())));
}

}  // namespace labbench::kernels

// Preloaded, it rewrites the fake RAPL counter that FAKE_RAPL names whenever that is opened, so
// that the file changes as a real one does, however late any thread is. The machine draws 5 W, and
// 20 W more while the opening process has a child that is not stopped. The counter wraps at 50 J.

#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

bool has_child_at_work() {
  std::error_code gone;
  for (const auto& process : std::filesystem::directory_iterator("/proc", gone)) {
    std::string line;
    std::getline(std::ifstream(process.path() / "stat"), line);
    char state = 0;
    int parent = 0;
    if (!line.empty() &&
        std::sscanf(line.c_str() + line.rfind(')') + 1, " %c %d", &state, &parent) == 2 &&
        parent == getpid() && state != 'T') {
      return true;
    }
  }
  return false;
}

void advance(const char* counter) {
  using Clock = std::chrono::steady_clock;
  static Clock::time_point last = Clock::now();
  static double joules = 0;
  const auto now = Clock::now();
  joules += (has_child_at_work() ? 25 : 5) * std::chrono::duration<double>(now - last).count();
  last = now;
  std::ofstream(counter) << std::llround(std::fmod(joules, 50) * 1e6) << "\n";
}

}  // namespace

extern "C" FILE* fopen64(const char* path, const char* mode) {
  static const auto real = reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"));
  const char* counter = std::getenv("FAKE_RAPL");
  if (counter != nullptr && *mode == 'r' && std::string(path).ends_with(counter)) advance(path);
  return real(path, mode);
}

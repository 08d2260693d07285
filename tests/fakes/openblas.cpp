// A libopenblas.so.0 that goes wrong in the way that FAKE_BLAS names, mostly from its third call
// on.

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr int kTranspose = 112;

int threads = 1;
int calls = 0;

bool is_chosen(const std::string& fault) {
  const char* chosen = std::getenv("FAKE_BLAS");
  return chosen != nullptr && fault == chosen;
}

bool does(const std::string& fault) { return calls >= 3 && is_chosen(fault); }

void misbehave() {
  if (does("crash")) std::abort();
  if (does("exit")) _exit(3);
  while (does("hoard")) {
    static std::vector<std::string> hoard;
    hoard.emplace_back(1 << 20, 'x');
    if (hoard.size() > 1000) std::abort();
  }
  if (does("kill-agent")) kill(getppid(), SIGKILL);
  if (does("hang")) {
    std::ofstream("hanging") << getpid() << " " << getppid() << "\n";
    while (true) pause();
  }
}

}  // namespace

extern "C" {

void openblas_set_num_threads(int count) {
  threads = count;
  const rlimit nothing{};
  if (is_chosen("starve")) setrlimit(RLIMIT_AS, &nothing);
}

int openblas_get_num_threads() { return threads > 2 ? 2 : threads; }
const char* openblas_get_config() { return "fake"; }
const char* openblas_get_corename() { return "Fake"; }

void cblas_sgemm(int /*order*/, int transpose_a, int /*transpose_b*/, int m, int n, int k,
                 float /*alpha*/, const float* a, int /*lda*/, const float* b, int /*ldb*/,
                 float /*beta*/, float* c, int /*ldc*/) {
  ++calls;
  misbehave();
  if (does("skip")) return;
  for (int at = 0; at < m * n; ++at) {
    c[at] = 0;
    for (int step = 0; step < k; ++step)
      c[at] += a[transpose_a == kTranspose ? step * m + at / n : at / n * k + step] *
               b[step * n + at % n];
  }
  if (does("wrong")) c[m * n - 1] += 0.01F;
}

void cblas_sgemv(int /*order*/, int transpose, int m, int n, float /*alpha*/, const float* a,
                 int /*lda*/, const float* x, int /*incx*/, float /*beta*/, float* y,
                 int /*incy*/) {
  if (transpose == kTranspose) std::swap(m, n);
  cblas_sgemm(0, transpose, 0, m, 1, n, 1, a, n, x, 1, 0, y, 1);
}

}  // extern "C"

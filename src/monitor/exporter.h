#pragma once

#include <memory>
#include <string>

#include "src/monitor/board.h"

namespace prometheus {
class Collectable;
}

namespace labbench {

// Serves a board at /metrics, on threads of its own. A process has one at most.
class Exporter {
 public:
  // Throws InputError unless it can listen there.
  Exporter(const Plan& plan, const std::string& address, const std::string& port);
  // Waits for no scraper.
  ~Exporter();
  Exporter(const Exporter&) = delete;
  Exporter& operator=(const Exporter&) = delete;

  Board& board() { return board_; }
  [[nodiscard]] std::string url() const { return "http://" + endpoint_ + "/metrics"; }

 private:
  std::string endpoint_;
  Board board_;
  std::shared_ptr<prometheus::Collectable> collector_;
};

}  // namespace labbench

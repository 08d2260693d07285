#pragma once

#include <string>

namespace labbench::agent {

// A new folder that no other user can enter, removed with this object. Its path is short enough for
// a socket.
class PrivateFolder {
 public:
  PrivateFolder();
  ~PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = "/tmp/labbench-XXXXXX";
};

}  // namespace labbench::agent

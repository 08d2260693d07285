#include "agent/system/private_folder.h"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "agent/protocol/descriptor.h"

namespace labbench::agent {

PrivateFolder::PrivateFolder() {
  if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make a folder in /tmp");
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace labbench::agent

#pragma once

#include <filesystem>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "src/campaign/stored_campaign.h"

namespace labbench {

// The records of some folders. What is unreadable or unmeasured is said as they load.
class Campaigns {
 public:
  // Of several, each labels its runs with its name, which is relative to `base`.
  explicit Campaigns(std::span<const std::string> names, const std::filesystem::path& base = {});

  // As for --where. The scaling table also gets the other thread counts. Throws InputError.
  [[nodiscard]] std::vector<Entry> where(std::span<const std::string> conditions,
                                         std::string_view table = "") const;
  // For a macro, which must not take another run in the place of one that has no record.
  [[nodiscard]] std::vector<Entry> with_missing_where(
      std::span<const std::string> conditions) const;
  [[nodiscard]] bool is_readable() const { return is_readable_; }

 private:
  std::list<StoredCampaign> campaigns_;
  std::vector<Entry> entries_;
  std::vector<Entry> missing_;
  bool is_readable_ = true;
};

}  // namespace labbench

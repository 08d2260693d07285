#pragma once

#include <span>
#include <string>

#include "agent/protocol/descriptor.h"
#include "src/campaign/results_folder.h"

namespace labbench {

struct StoredRecord {
  const RunRecord* record;
  bool keep_previous;  // false where the new record holds all that the old one measured
};

// The one writer of a results folder.
//
// A heat's records are written and synced in staging/. Renaming that folder into landing/ commits
// them all at once; moving them to their places comes after, and can be repeated. So a kill, a
// power cut or a full disk at any moment leaves all of a heat or none of it.
class Store {
 public:
  // Takes the lock, or throws; and finishes what the last writer had committed.
  explicit Store(ResultsFolder folder);

  [[nodiscard]] const ResultsFolder& folder() const { return folder_; }

  void write_plan(const Plan& plan);
  // Copies the builds that the shelf has seen, and notes that they are the latest.
  void keep_builds(const Shelf& shelf);
  // Of the run's candidate, if it has one.
  void note_failed_builds(const Shelf& shelf, const RunSpec& spec);
  // All of one device.
  void land(std::span<const StoredRecord> records);
  // Does nothing if the run has no record.
  void move_aside(const RunSpec& spec);

 private:
  void replace_durably(const std::filesystem::path& file, std::string_view text);
  void finish_landing();
  // These take a device's folder_name.
  [[nodiscard]] std::filesystem::path device_folder(const std::string& name) const;
  void move_aside(const std::string& device, const std::string& id);

  ResultsFolder folder_;
  Descriptor lock_;
};

}  // namespace labbench

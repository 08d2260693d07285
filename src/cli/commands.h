#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "src/sweep/report_section.h"

// Each command returns its exit status, or throws.
namespace labbench::cli {

enum ExitStatus : int { kDone = 0, kFailed = 1, kBadInput = 2, kInterrupted = 130 };

// The command line. Each command reads the part that it declares in main.cpp.
struct Arguments {
  std::string file = "labbench.yaml";
  std::vector<std::string> folders;
  std::string output;
  std::vector<std::string> where;
  ReportItem item;
  std::vector<std::string> inputs;
  std::string devices;
  std::string format;
  std::string by;
  std::string baseline;
  std::string metric = "time_s";
  std::string better;
  std::string margin = "2%";
  std::string fail_on;
  std::string gpu;
  std::string accumulate = "promoted";
  std::string splits;
  std::string combine = "in-order";
  std::string scale_a = "1";
  std::string scale_b = "1";
  std::string scale_out;
  std::string dtype = "fp32";
  std::string threads;
  std::string device;
  std::string metrics_port;
  std::string metrics_address = "127.0.0.1";
  bool measure = false;
  bool macros = false;
  bool keep_names = false;
  bool trust = false;
  bool fresh = false;
  bool refresh = false;
  bool retry_failed = false;
};

int run(const Arguments& arguments);
int plan(const Arguments& arguments);
int init(const Arguments& arguments);
int doctor(const Arguments& arguments);
int status(const Arguments& arguments);
int report(const Arguments& arguments);
int plot(const Arguments& arguments);
int bundle(const Arguments& arguments);
int verify(const Arguments& arguments);
int reproduce(const Arguments& arguments);
int audit(const Arguments& arguments);
int compare(const Arguments& arguments);
int emulate(const Arguments& arguments);
int export_rows(const Arguments& arguments);
int reparse(const Arguments& arguments);
int import_results(const Arguments& arguments);

}  // namespace labbench::cli

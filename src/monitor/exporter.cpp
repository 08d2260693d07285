#include "src/monitor/exporter.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <map>

#include "analysis/tables/identity.h"
#include "src/sweep/input_error.h"

namespace labbench {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// Never destroyed: stopping it would wait for the slowest scraper. It ends with the process.
prometheus::Exposer* server = nullptr;

std::string endpoint_of(const std::string& address, const std::string& port) {
  std::uint16_t number = 0;
  const char* end = port.data() + port.size();
  if (std::from_chars(port.data(), end, number).ptr != end || number == 0) {
    throw InputError(fmt::format("--metrics-port: {} is not a port; give a number from 1 to 65535",
                                 in_quotes(port)));
  }
  // Debian's civetweb does not listen on IPv6.
  in_addr bytes{};
  if (inet_pton(AF_INET, address.c_str(), &bytes) == 1)
    return fmt::format("{}:{}", address, number);
  throw InputError(fmt::format(
      "--metrics-address: {} is not an IPv4 address; give one of this machine's, like 127.0.0.1",
      in_quotes(address)));
}

// The answer to one scrape.
class Page {
 public:
  explicit Page(std::string campaign) : campaign_(std::move(campaign)) {}

  void add(const std::string& name, std::string_view help, Labels labels,
           std::optional<double> value) {
    if (!value) return;
    prometheus::MetricFamily& family = families_[name];
    family.name = "labbench_" + name;
    family.help = help;
    family.type =
        name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    labels.push_back({"campaign", campaign_});
    // One byte that is not UTF-8 would make Prometheus refuse the whole page.
    for (auto& label : labels) label.value = boost::locale::conv::utf_to_utf<char>(label.value);
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = *value;
  }

  std::vector<prometheus::MetricFamily> take() {
    std::vector<prometheus::MetricFamily> families;
    for (auto& [name, family] : families_) families.push_back(std::move(family));
    return families;
  }

 private:
  std::string campaign_;
  std::map<std::string, prometheus::MetricFamily> families_;
};

std::string_view state_of(const Board::DeviceRow& row) {
  if (row.given_up) return "given_up";
  if (row.finished) return "finished";
  return row.connections > 0 ? "connected" : "connecting";
}

void add_device(Page& page, const std::string& name, const Board::DeviceRow& row) {
  const Labels device{{"device", name}};
  const auto with = [&](const char* label, std::string_view value) {
    return Labels{device.front(), {label, std::string(value)}};
  };
  for (const std::string_view state : {"connecting", "connected", "finished", "given_up"}) {
    page.add("device_state", "1 for the state that the device is in", with("state", state),
             state == state_of(row) ? 1 : 0);
  }
  page.add("device_connections", "Open connections", device, row.connections);
  page.add("device_link_losses_total", "Connections that were lost", device, row.losses);

  constexpr std::string_view kRuns = "Runs by the status of their record, without roofs";
  page.add("runs", kRuns, with("status", "pending"), row.pending_runs);
  for (std::size_t status = 0; status < row.runs.size(); ++status)
    page.add("runs", kRuns, with("status", names_of(Status{})[status]), row.runs[status]);

  const Board::Readings& last = row.readings;
  constexpr std::string_view kHottest = "Highest temperature in the last heat";
  page.add("device_last_heat_timestamp_seconds", "When the last heat ended", device,
           last.ended_unix_s);
  page.add("device_temperature_celsius", kHottest, with("part", "cpu"), last.cpu_celsius);
  page.add("device_temperature_celsius", kHottest, with("part", "gpu"), last.gpu_celsius);
  page.add("device_power_watts", "Highest mean power of a run in the last heat", device,
           last.watts);
}

void add_result(Page& page, const RunSpec& spec, const Board::Result& result) {
  Labels labels{{"device", spec.device},
                {"workload", spec.workload},
                {"id", spec.id},
                {"title", short_title(std::array{&spec})}};
  if (const Value* kernel = spec.parameters.find("kernel"))
    labels.push_back({"kernel", to_text(*kernel)});
  for (std::size_t at = 0; at < kResultFigures.size(); ++at) {
    const ResultFigure& figure = kResultFigures[at];
    if (const std::optional<double> value = result.figures[at])
      page.add(fmt::format("result_{}", figure.name), figure.help, labels, *value * figure.scale);
  }
}

class Collector final : public prometheus::Collectable {
 public:
  Collector(const Plan& plan, const Board& board) : plan_(plan), board_(board) {}

  // An exception on the server's thread would end the campaign.
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override try {
    const Board::State state = board_.read();
    Page page(plan_.name);
    page.add("heats_planned", "Heats to measure on the devices reached so far", {},
             state.heats.planned);
    page.add("heats_done", "Heats measured", {}, state.heats.done);
    page.add("time_left_seconds", "Estimate of the time left", {}, state.heats.seconds_left);
    for (std::size_t at = 0; at < state.devices.size(); ++at)
      add_device(page, plan_.devices[at].name, state.devices[at]);
    for (const Board::Result& result : state.results)
      add_result(page, plan_.runs[result.run].spec, result);
    return page.take();
  } catch (const std::exception&) {
    return {};
  }

 private:
  const Plan& plan_;
  const Board& board_;
};

}  // namespace

Exporter::Exporter(const Plan& plan, const std::string& address, const std::string& port)
    : endpoint_(endpoint_of(address, port)),
      board_(plan),
      collector_(std::make_shared<Collector>(plan, board_)) {
  try {
    server = new prometheus::Exposer(std::vector<std::string>{
        "listening_ports", endpoint_, "num_threads", "4", "request_timeout_ms", "5000"});
  } catch (const std::runtime_error&) {
    throw InputError(fmt::format(
        "cannot listen on {}: the port is taken or privileged, or the address is not this "
        "machine's; choose another --metrics-port or --metrics-address",
        endpoint_));
  }
  server->RegisterCollectable(collector_);
}

// It returns once no Collect is running, and pages are sent outside that lock.
Exporter::~Exporter() { server->RemoveCollectable(collector_); }

}  // namespace labbench

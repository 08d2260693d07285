#include <arpa/inet.h>
#include <sys/socket.h>

#include <csignal>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/json.h"
#include "src/monitor/board.h"
#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

using json::Json;

const std::string kOddName = R"(a_b&c%#$ "q" `t` \n\)";

// The device `late` connects only once the file "go" exists, and until then keeps the campaign
// open. The others are measured meanwhile.
class Monitor : public Workspace {
 protected:
  void TearDown() override {
    for (const pid_t pid : {campaign, prometheus}) {
      if (pid != 0 && kill(pid, SIGTERM) == 0) wait_for(pid);
    }
  }

  void start_campaign(const std::string& devices, const std::string& command) {
    folder.write("late.sh", "touch waiting; until [ -e go ]; do sleep 0.05; done; exec \"$@\"");
    folder.write("root/var/tmp/.keep", "");
    write_sweep("shape: 64x64, cache: warm, kernel: dense, sample_hz: 20",
                "roofs: off\ndevices: {" + devices +
                    ", late: {command: [sh, late.sh], workdir: remote, connect_timeout: 300s}}");
    campaign = start("export LABBENCH_SYSTEM_ROOT=\"$PWD/root\"; " + command);
  }

  [[nodiscard]] std::string serving() const { return "exec labbench run --metrics-port " + port; }

  // Empty if nothing answers.
  [[nodiscard]] std::string get(const std::string& url, const std::string& options = "") const {
    return sh("curl -q -sfG --noproxy '*' --max-time 20 " + options + " http://" + url).out;
  }

  [[nodiscard]] std::string page_with(const std::string& text) const {
    std::string page;
    EXPECT_TRUE(eventually([&] {
      page = get("127.0.0.1:" + port + "/metrics");
      return page.find(text) != std::string::npos || has_ended(campaign);
    }));
    EXPECT_TRUE(contains(page, text));
    return page;
  }

  [[nodiscard]] Json query(const std::string& expression) const {
    folder.write("query", expression);
    const std::string answer =
        get("127.0.0.1:" + prometheus_port + "/api/v1/query", "--data-urlencode query@query");
    return answer.empty() ? Json::array() : Json::parse(answer).at("data").at("result");
  }

  [[nodiscard]] double value_of(const std::string& expression) const {
    return std::stod(query(expression).at(0).at("value").at(1).get<std::string>());
  }

  std::string port = std::to_string(free_port());
  std::string prometheus_port;
  pid_t campaign = 0;
  pid_t prometheus = 0;
};

TEST_F(Monitor, PrometheusAnswersEveryQueryOfTheDashboard) {
  folder.write("root/sys/class/powercap/intel-rapl:0/name", "package-0\n");
  folder.write("root/sys/class/powercap/intel-rapl:0/energy_uj", "0\n");
  folder.write("root/sys/class/powercap/intel-rapl:0/max_energy_range_uj", "50000000\n");
  folder.write("root/sys/class/thermal/thermal_zone0/type", "cpu-thermal");
  folder.write("root/sys/class/thermal/thermal_zone0/temp", "47000");
  start_campaign("'" + kOddName + "': {}, gone: {command: ['false']}",
                 "export FAKE_RAPL=energy_uj LD_PRELOAD='" LABBENCH_BUILD
                 "/tests/libpower_supply.so'; " +
                     serving());
  ASSERT_FALSE(page_with("labbench_heats_planned").empty());
  folder.write("prometheus.yml",
               "scrape_configs: [{job_name: labbench, scrape_interval: 250ms,\n"
               "  static_configs: [{targets: ['127.0.0.1:" +
                   port + "']}]}]");
  prometheus_port = std::to_string(free_port());
  prometheus = start(
      "exec prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb "
      "--web.listen-address=127.0.0.1:" +
      prometheus_port);
  for (const char* ready : {"labbench_device_state{state='finished'} == 1",
                            "labbench_runs{device='gone', status='failed'} == 1"}) {
    ASSERT_TRUE(eventually([&] { return !query(ready).empty() || has_ended(prometheus); }));
  }

  const Json dashboard = Json::parse(read_file(LABBENCH_SOURCE "/config/grafana-dashboard.json"));
  ASSERT_FALSE(dashboard.at("panels").empty());
  for (const Json& panel : dashboard.at("panels")) {
    for (const Json& target : panel.at("targets")) {
      std::string expression = target.at("expr");
      for (std::size_t at = 0; (at = expression.find("$campaign")) != std::string::npos;)
        expression.replace(at, std::string_view("$campaign").size(), ".*");
      const Json series = query(expression);
      ASSERT_FALSE(series.empty()) << expression;
      const std::string legend = target.at("legendFormat");
      for (std::size_t at = 0; (at = legend.find("{{", at)) != std::string::npos;) {
        at += 2;
        EXPECT_TRUE(series[0].at("metric").contains(legend.substr(at, legend.find('}', at) - at)))
            << legend;
      }
    }
  }
  EXPECT_TRUE(contains(get("127.0.0.1:" + prometheus_port + "/api/v1/label/campaign/values",
                           "-d 'match[]=labbench_heats_planned'"),
                       R"(["labbench"])"));

  const Fields row = rows_of("labbench export out --where status=ok").at(0);
  EXPECT_EQ(query("labbench_result_flops").at(0).at("metric").at("device"), kOddName);
  EXPECT_NEAR(value_of("labbench_result_time_seconds") / row.number("time_s"), 1, 1e-5);
  EXPECT_NEAR(value_of("labbench_device_power_watts") / row.number("power_w"), 1, 1e-5);
  EXPECT_EQ(value_of("labbench_device_temperature_celsius{part='cpu'}"), 47);
  EXPECT_EQ(value_of("labbench_heats_done"), 1);
  EXPECT_EQ(value_of("labbench_device_state{device='gone', state='given_up'}"), 1);
  EXPECT_EQ(value_of("labbench_device_state{device='late', state='connecting'}"), 1);
  EXPECT_EQ(value_of("labbench_runs{device='late', status='pending'}"), 1);
  folder.write("page", page_with("labbench_result_"));
  output_of("promtool check metrics <page");
}

TEST_F(Monitor, StuckScrapersCostNoRecordAndWhatWasNotMeasuredIsAbsent) {
  start_campaign("local: {}", serving());
  const std::string page = page_with("labbench_result_time_seconds");
  for (const char* name : {"celsius", "watts", "joules", "roof_ratio"})
    EXPECT_FALSE(contains(page, name));
  // The listening socket's row: its address is 127.0.0.1, and not all of the host's.
  output_of("grep -q \"0100007F:$(printf %04X " + port + ") 00000000:0000 0A\" /proc/net/tcp");

  const Finished second = sh("labbench run --output other --metrics-port " + port);
  EXPECT_EQ(second.status, 2);
  EXPECT_TRUE(contains(second.err, "cannot listen on 127.0.0.1:" + port));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "other"));

  // More than the server has threads, and none finishes its request.
  std::vector<Descriptor> scrapers;
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(std::stoi(port))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  for (int count = 0; count < 8; ++count) {
    const int fd = scrapers.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
    ASSERT_EQ(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    write_all(fd, "GET /metrics HTTP/1.1\r\n");
  }
  folder.write("go", "");
  const Finished finished = wait_for(std::exchange(campaign, 0));
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_TRUE(contains(finished.err, "2 ok, 0 failed"));

  // Resumed at once on the same port, it shows the stored results, and no old readings.
  std::filesystem::remove(folder.path() / "go");
  start_campaign("local: {}", serving());
  EXPECT_FALSE(contains(page_with(R"(labbench_result_time_seconds{device="late")"), "last_heat"));
}

TEST_F(Monitor, WithoutTheOptionNothingListens) {
  start_campaign("local: {}", "exec labbench run");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder.path() / "waiting"); }));
  const std::string process = "/proc/" + std::to_string(campaign);
  const std::string sockets = read_file(process + "/net/tcp") + read_file(process + "/net/tcp6");
  for (const auto& file : std::filesystem::directory_iterator(process + "/fd")) {
    std::error_code closed;
    const std::string target = std::filesystem::read_symlink(file, closed);
    if (!target.starts_with("socket:[")) continue;
    EXPECT_FALSE(contains(sockets, " " + target.substr(8, target.size() - 9) + " "));
  }
}

TEST_F(Monitor, ABadPortOrAddressIsRefusedBeforeAnythingIsMeasured) {
  write_sweep("kernel: dense");
  for (const auto& [options, message] :
       {std::pair{"--metrics-port 0", "from 1 to 65535"},
        {"--metrics-port 65536", "from 1 to 65535"},
        {"--metrics-port=-1", "from 1 to 65535"},
        {"--metrics-port 9464,9465", "from 1 to 65535"},
        {"--metrics-port 9464 --metrics-address localhost", "is not an IPv4 address"},
        {"--metrics-address ::1", "add --metrics-port"}}) {
    const Finished finished = sh(std::string("labbench run ") + options);
    EXPECT_EQ(finished.status, 2) << options;
    EXPECT_TRUE(contains(finished.err, message));
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "out"));
}

TEST(MonitorBoard, KeepsTheLatestResultsAndCountsThemAll) {
  constexpr std::size_t kRuns = Board::kMostResults + 10;
  Plan plan;
  plan.devices.emplace_back().name = "desk";
  for (std::size_t run = 0; run < kRuns; ++run) {
    plan.runs.emplace_back().spec.device = "desk";
    plan.heats.push_back({run});
  }
  Board board(plan);
  for (std::size_t run = 0; run < kRuns; ++run) board.post_record(run, RunRecord());
  EXPECT_EQ(board.read().results.size(), Board::kMostResults);
  EXPECT_EQ(board.read().results.front().run, 10);

  board.post_record(kRuns - 1, RunRecord{.status = Status::failed});
  board.post_record(kRuns - 2, std::nullopt);
  const Board::State state = board.read();
  EXPECT_EQ(state.results.back().run, kRuns - 3);
  EXPECT_EQ(state.devices[0].runs, (std::array<int, 3>{kRuns - 2, 1, 0}));
  EXPECT_EQ(state.devices[0].pending_runs, 1);
}

}  // namespace
}  // namespace labbench::test

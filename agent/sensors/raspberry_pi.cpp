#include <charconv>
#include <map>
#include <memory>

#include "agent/protocol/text.h"
#include "agent/sensors/sensors.h"
#include "agent/system/pi_mailbox.h"

namespace labbench::agent {
namespace {

// From "frequency(0)=2256007936" or "throttled=0x50005". An error can come as text, with no code.
double number_in(std::string_view reply, std::string_view name) {
  if (!reply.starts_with(name) || reply.find('=') == std::string_view::npos) return kNoReading;
  reply.remove_prefix(reply.find('=') + 1);
  double value = kNoReading;
  const bool is_hex = reply.starts_with("0x");
  std::from_chars(reply.begin() + (is_hex ? 2 : 0), reply.end(), value,
                  is_hex ? std::chars_format::hex : std::chars_format::general);
  return value;
}

// From lines like "  VDD_CORE_A current(7)=0.56259000A". Names pair them, and numbers do not.
std::map<std::string, double> watts_by_rail(const std::string& reply) {
  std::map<std::string, double> readings;
  for (const std::string_view line : split(reply, '\n')) {
    const auto words = split(trimmed(line), ' ');
    // A line that was cut short has lost its unit, and perhaps digits.
    if (words.size() == 2 && words[1].back() == words[0].back())
      readings[std::string(words[0])] = number_in(words[1], "");
  }
  std::map<std::string, double> watts;
  for (const auto& [name, amperes] : readings) {
    if (!name.ends_with("_A")) continue;
    const std::string rail = name.substr(0, name.size() - 2);
    const auto volts = readings.find(rail + "_V");
    watts[rail] = volts == readings.end() ? kNoReading : amperes * volts->second;
  }
  return watts;
}

void add_pmic(const Firmware& firmware, Sensors& sensors) {
  std::vector<std::string> rails;
  std::vector<SensorChannel> channels;
  for (const auto& [rail, watts] : watts_by_rail(firmware("pmic_read_adc"))) {
    rails.push_back(rail);
    channels.push_back({as_identifier(rail), Quantity::watts, Part::cpu, 1, "pmic"});
  }
  if (rails.empty()) return;  // before the Pi 5
  sensors.add(std::move(channels), [firmware, rails](std::span<double> values) {
    const auto watts = watts_by_rail(firmware("pmic_read_adc"));
    for (std::size_t at = 0; at < rails.size(); ++at) {
      if (watts.contains(rails[at])) values[at] = watts.at(rails[at]);
    }
  });
  sensors.add_meter({"pmic", "the rails of the Pi's PMIC, without USB, HATs and conversion loss",
                     Part::cpu, 0.05});
}

}  // namespace

Firmware open_firmware(const std::filesystem::path& root, Sensors& sensors) {
  const auto mailbox = std::make_shared<const PiMailbox>(root);
  if (mailbox->is_open())
    return [mailbox](const std::string& command) { return mailbox->ask(command); };
  if (mailbox->is_refused())
    sensors.add_gap(
        "the Pi's firmware cannot be asked for power or throttling; add the user to the group "
        "video");
  return {};
}

void find_raspberry_pi(const Firmware& firmware, Sensors& sensors) {
  add_pmic(firmware, sensors);
  sensors.add_if_readable({"arm_clock", Quantity::hertz, Part::cpu}, [firmware] {
    return number_in(firmware("measure_clock arm"), "frequency");
  });
  // An argument would clear its history.
  sensors.add_if_readable({"throttled", Quantity::pi_throttle_bits, Part::cpu},
                          [firmware] { return number_in(firmware("get_throttled"), "throttled"); });
}

}  // namespace labbench::agent

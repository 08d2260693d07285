#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// From what users type to one canonical value. Letter case and spaces never matter. `name` is the
// key that the value belongs to, for the InputError that these throw.
namespace labbench {

// Lower case, with no spaces and with "x" for the multiplication sign.
std::string squeezed(std::string_view text);

std::int64_t read_integer(std::string_view name, std::string_view text, std::int64_t least,
                          std::int64_t most);
// A number and one of the lower-case `units`, which map to their sizes. `rule` is for the message.
double read_quantity(std::string_view name, std::string_view text,
                     const std::map<std::string, double>& units, double least, double most,
                     std::string_view rule);
// "87%" or "0.87"; from 0 up to but not including 1.
double read_share(std::string_view name, std::string_view text);
// "500ms", "2s", "1.5 min", "1h" or plain seconds.
double read_seconds(std::string_view name, std::string_view text);
// "2", "0.5" or "500m".
double read_cores(std::string_view text);
// "4Gi", "512M" or plain bytes.
std::int64_t read_bytes(std::string_view text);
// On the host, with ~ expanded.
std::filesystem::path read_path(std::string_view text);
bool read_switch(std::string_view name, std::string_view text);
// Returns the choice as `choices` spells it.
std::string read_choice(std::string_view name, std::string_view text,
                        const std::vector<std::string>& choices);
// A user's own name for something: any short printable UTF-8, kept as it is.
std::string read_name(std::string_view name, std::string_view text);

}  // namespace labbench

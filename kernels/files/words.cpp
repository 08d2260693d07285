#include "kernels/files/words.h"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "kernels/files/readers.h"

namespace labbench::kernels {
namespace {

constexpr const char* kNotText =
    "this is not plain text; save it as UTF-8, and not as UTF-16 or compressed";

bool is_gap(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == ',';
}

}  // namespace

Words::Words(std::istream& text, std::string name) : text_(text), name_(std::move(name)) {}

// Gives up on a line once it is too long.
bool Words::read_line() {
  line_.clear();
  start_ = end_ = 0;
  std::array<char, 4096> piece;
  while (line_.size() <= most_line_bytes_) {
    text_.getline(piece.data(), piece.size());
    const auto count = static_cast<std::size_t>(text_.gcount());
    if (count == 0 && line_.empty()) return false;
    line_.append(piece.data(), text_.good() ? count - 1 : count);
    if (text_.rdstate() != std::ios::failbit) break;  // which alone means that the piece is full
    text_.clear();
    // The room that a damaged file asks for can be any.
    if (line_.size() > 2 * kUsualMostBytes && line_.back() == '\0') {
      ++number_;
      fail(kNotText);
    }
  }
  ++number_;
  return true;
}

bool Words::next_line(bool skips_comments) {
  while (read_line()) {
    const bool is_too_long = line_.size() > most_line_bytes_;
    if (number_ == 1) {
      if (line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
      if (line_.find('\0') != std::string::npos) fail(kNotText);
      if (line_.find('\r') < line_.find_last_not_of("\r \t") &&
          line_.find_last_not_of("\r \t") != std::string::npos) {
        fail("its lines end in CR alone; save it with LF or CRLF");
      }
    }
    if (is_too_long) {
      fail("this line is longer than the limit of " + std::to_string(most_line_bytes_) +
           " bytes; is the file damaged?");
    }
    const std::string_view first = word();
    end_ = 0;
    if (!first.empty() && !(skips_comments && first[0] == '%')) return true;
  }
  return false;
}

std::string_view Words::word() {
  for (start_ = end_; start_ < line_.size() && is_gap(line_[start_]);) ++start_;
  for (end_ = start_; end_ < line_.size() && !is_gap(line_[end_]);) ++end_;
  return std::string_view(line_).substr(start_, end_ - start_);
}

std::uint64_t Words::count(std::string_view what, std::uint64_t least, std::uint64_t most) {
  const std::string_view text = word();
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    expected(std::string(what) + " from " + std::to_string(least) + " to " + std::to_string(most),
             text);
  }
  return value;
}

double Words::weight() {
  const std::string_view text = word();
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    // Such as "+1.5D-400": the plus, Fortran's exponent and underflow are all beyond from_chars.
    std::string plain = boost::to_lower_copy(std::string(text));
    std::ranges::replace(plain, 'd', 'e');
    char* stop = nullptr;
    value = std::strtod(plain.c_str(), &stop);
    if (plain.empty() || stop != plain.c_str() + plain.size() ||
        plain.find('x') != std::string::npos)
      expected("a number", text);
  }
  if (!is_usable_weight(value)) fail(kUnusableWeight);
  return value;
}

void Words::end_line() {
  if (const std::string_view text = word(); !text.empty()) expected("the end of the line", text);
}

void Words::fail(const std::string& what) const {
  throw BadFile(name_ + ":" + std::to_string(std::max<std::size_t>(number_, 1)) + ":" +
                std::to_string(start_ + 1) + ": " + what);
}

void Words::expected(std::string_view what, std::string_view found) const {
  std::string shown(found.substr(0, 40));
  std::ranges::replace_if(
      shown, [](unsigned char it) { return std::isprint(it) == 0; }, '?');
  fail("expected " + std::string(what) + ", and found " +
       (found.empty() ? "nothing" : "\"" + shown + "\""));
}

}  // namespace labbench::kernels

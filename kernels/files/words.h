#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

namespace labbench::kernels {

// A text file as lines of words. Blanks and commas part words. Whatever is wrong throws a BadFile
// that names the line and the column.
class Words {
 public:
  Words(std::istream& text, std::string name);

  // Goes to the next line that is not blank, nor a comment if those are skipped. False at the end.
  bool next_line(bool skips_comments = true);
  // From now on a line may be longer than usual, by the room for so many numbers.
  void make_room_for(std::uint64_t numbers) { most_line_bytes_ = kUsualMostBytes + 32 * numbers; }
  // Empty at the end of the line.
  std::string_view word();

  // `what` is for the message.
  std::uint64_t count(std::string_view what, std::uint64_t least, std::uint64_t most);
  double weight();
  void end_line();

  // At the last word.
  [[noreturn]] void fail(const std::string& what) const;
  [[noreturn]] void expected(std::string_view what, std::string_view found) const;

 private:
  static constexpr std::uint64_t kUsualMostBytes = 1 << 20;

  bool read_line();

  std::istream& text_;
  std::string name_;
  std::string line_;
  std::uint64_t most_line_bytes_ = kUsualMostBytes;
  std::size_t number_ = 0;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

}  // namespace labbench::kernels

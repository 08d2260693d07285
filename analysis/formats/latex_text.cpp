#include <map>
#include <string_view>

#include "analysis/formats/formats.h"

namespace labbench {

std::string latex_text(const std::string& text) {
  // Brackets and stars are braced because \\ and the rules would take them as their arguments.
  static const std::map<char, std::string_view> kSpellings{{'\\', R"(\textbackslash{})"},
                                                           {'{', R"(\{)"},
                                                           {'}', R"(\})"},
                                                           {'&', R"(\&)"},
                                                           {'%', R"(\%)"},
                                                           {'$', R"(\$)"},
                                                           {'#', R"(\#)"},
                                                           {'_', R"(\_)"},
                                                           {'~', R"(\textasciitilde{})"},
                                                           {'^', R"(\textasciicircum{})"},
                                                           {'<', R"(\textless{})"},
                                                           {'>', R"(\textgreater{})"},
                                                           {'|', R"(\textbar{})"},
                                                           {'`', R"(\textasciigrave{})"},
                                                           {'"', R"(\texttt{\char34})"},
                                                           {'[', "{[}"},
                                                           {']', "{]}"},
                                                           {'*', "{*}"}};
  std::string escaped;
  char previous = 0;
  int unbroken = 0;
  for (const char letter : text) {
    if (letter == previous && (letter == '-' || letter == '\'')) escaped += "{}";  // no ligature
    unbroken = letter == ' ' ? 0 : unbroken + 1;
    // Paths and hashes must be able to end a line.
    if (unbroken > 16 && (letter & 0xC0) != 0x80) {
      escaped += R"(\allowbreak{})";
      unbroken = 9;
    }
    const auto spelling = kSpellings.find(letter);
    escaped += spelling == kSpellings.end() ? std::string_view(&letter, 1) : spelling->second;
    previous = letter;
  }
  return escaped;
}

}  // namespace labbench

#pragma once

#include <string>
#include <string_view>

// The values of the environment's variables, put into text and taken out of it.
namespace labbench::agent {

// Replaces $NAME and ${NAME}, and ~ at the start of the text or of a part between colons. A part
// that expands to nothing goes with its colon: in a search path it would mean the current folder.
std::string expand_variables(std::string_view text);
// The same for a folder, which must not silently become another: it throws if a variable is empty.
std::string expand_folder(std::string_view text);

// Overwrites the values of variables whose names, like HF_TOKEN, say that they are secret.
void hide_secrets(std::string& text);
// The same for a text that has lost its start, and so may begin in the middle of a secret.
void hide_secrets_after_cut(std::string& text);

}  // namespace labbench::agent

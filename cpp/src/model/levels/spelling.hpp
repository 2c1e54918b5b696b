// The one spelling under which a level is stored and looked up.
#pragma once

#include <string>
#include <string_view>

namespace lindep {

/// Each run of any kind of space becomes one, and none stays at the ends. Quotation marks and
/// dashes that a word processor has changed are put back. 1.0 becomes 1, and true becomes True.
/// Accents are left as they are.
std::string usual_spelling(std::string_view text);

}  // namespace lindep

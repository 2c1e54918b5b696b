#include "base/support.hpp"

#include <chrono>
#include <iomanip>
#include <sstream>

namespace lindep {

std::string MessagePart::join(std::initializer_list<MessagePart> parts) {
  std::ostringstream text;
  for (const MessagePart& part : parts) std::visit([&](auto value) { text << value; }, part.value_);
  return text.str();
}

void MessagePart::refuse(std::initializer_list<MessagePart> parts) {
  throw std::invalid_argument(join(parts));
}

std::string fixed_point(double number, int digits) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(digits) << number;
  return text.str();
}

double Stopwatch::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace lindep

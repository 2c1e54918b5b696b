#include "model/file/envelope.hpp"

#include <array>

namespace lindep::format {
namespace {

constexpr std::string_view kSignature = "\x89LINDEP\n";

constexpr std::size_t kChecksumSize = 4;

// Table k gives a byte's remainder when k bytes follow it.
constexpr auto kRemainders = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit)
        remainder = (remainder >> 1U) ^ (remainder % 2 * 0xEDB88320);
      table[byte] = remainder;
    }
  }
  return tables;
}();

// zlib's CRC-32, eight bytes at a time.
std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
    for (unsigned k = 0; k < 8; ++k) crc ^= kRemainders[7 - k][(word >> (8 * k)) % 256];
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8U) ^ kRemainders[0][(crc ^ byte) % 256];
  return ~crc;
}

}  // namespace

std::string seal(Writer writer, Content content, std::uint32_t version) {
  Writer header{std::string(kSignature)};
  header.number<std::uint32_t>(version);
  header.number<std::uint32_t>(static_cast<std::uint32_t>(content));
  header.count(writer.bytes.size() + kChecksumSize);
  writer.bytes.replace(0, kHeaderSize, header.bytes);
  writer.number<std::uint32_t>(crc32(writer.bytes));
  return std::move(writer.bytes);
}

void check_header(std::string_view start, std::uint64_t size) {
  require(start.starts_with(kSignature) || kSignature.starts_with(start),
          "this is not a lindep model file");
  require(start.size() >= kHeaderSize && size >= kHeaderSize + kChecksumSize,
          "the model file is cut short: it has only ", size, " bytes");
  Reader header(start.substr(kSignature.size()));
  const auto version = header.number<std::uint32_t>();
  require(version <= kVersion, "the model file has format version ", version,
          ", which is newer than this release's ", kVersion, ": upgrade lindep");
  require(version > 0, "the model file is corrupt: there is no format version 0");
  header.number<std::uint32_t>();  // The content, which means something once the checksum holds.
  const auto stated = header.number<std::uint64_t>();
  require(size == stated, "the model file is ", size < stated ? "cut short" : "too long",
          " or corrupt: it has ", size, " bytes, but its header says ", stated);
}

std::pair<Content, Reader> unseal(std::string_view bytes) {
  check_header(bytes, bytes.size());
  const std::string_view covered = bytes.substr(0, bytes.size() - kChecksumSize);
  require(crc32(covered) == Reader(bytes.substr(covered.size())).number<std::uint32_t>(),
          "the model file is corrupt: its checksum does not match");
  Reader header(bytes.substr(kSignature.size()));
  const auto version = header.number<std::uint32_t>();
  const auto found = header.number<std::uint32_t>();
  expect(1 <= found && found <= (version < 3 ? 3 : 1), "it holds content of kind ", found);
  return {static_cast<Content>(found), Reader(covered.substr(kHeaderSize), version)};
}

}  // namespace lindep::format

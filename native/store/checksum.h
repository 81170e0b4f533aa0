// CRC-32C, by the processor's own instruction where it has one. Node's zlib took a third of a send's time.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace store {

inline uint32_t CrcByTable(uint32_t crc, const uint8_t* bytes, uint64_t length) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table = {};
    for (uint32_t byte = 0; byte < 256; byte++) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; bit++) table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? 0x82f63b78 : 0);
    }
    return table;
  }();
  for (; length > 0; length--) crc = kTable[(crc ^ *bytes++) & 0xff] ^ (crc >> 8);
  return crc;
}

#if defined(__x86_64__)
inline const bool kHasCrcInstruction = (__builtin_cpu_init(), __builtin_cpu_supports("sse4.2"));
inline void CrcWord(uint64_t& crc, uint64_t word) { asm volatile("crc32q %1, %0" : "+r"(crc) : "r"(word)); }
#elif defined(__aarch64__)
inline const bool kHasCrcInstruction = getauxval(AT_HWCAP) & HWCAP_CRC32;
inline void CrcWord(uint64_t& crc, uint64_t word) {
  asm volatile(".arch_extension crc\n crc32cx %w0, %w0, %1" : "+r"(crc) : "r"(word));
}
#else
constexpr bool kHasCrcInstruction = false;
inline void CrcWord(uint64_t&, uint64_t) {}
#endif

inline uint32_t Checksum(const void* data, uint64_t length, uint32_t before = 0) {
  auto* bytes = static_cast<const uint8_t*>(data);
  uint64_t crc = ~before;
  for (uint64_t word; kHasCrcInstruction && length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    CrcWord(crc, word);
  }
  return ~CrcByTable(crc, bytes, length);
}

}  // namespace store

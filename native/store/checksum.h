// CRC-32C, by the processor's own instruction where it has one. Node's zlib took a third of a send's time.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace store {

constexpr uint32_t kCrcPolynomial = 0x82f63b78;

inline uint32_t CrcByTable(uint32_t crc, const uint8_t* bytes, uint64_t length) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table = {};
    for (uint32_t byte = 0; byte < 256; byte++) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; bit++) table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? kCrcPolynomial : 0);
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

// The product of two polynomials, modulo CRC-32C's.
constexpr uint32_t CrcMultiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a; a <<= 1, b = (b >> 1) ^ (kCrcPolynomial & -(b & 1))) product ^= b & -(a >> 31);
  return product;
}

inline uint32_t Checksum(const void* data, uint64_t length, uint32_t before = 0) {
  // The instruction can work on three sums at once. Multiplying by x^(8 * kLane) then moves a sum past one lane.
  constexpr uint64_t kLane = 4096;
  constexpr uint32_t kPastLane = [] {
    uint32_t power = 1u << 30;
    for (uint64_t exponent = 1; exponent < 8 * kLane; exponent *= 2) power = CrcMultiply(power, power);
    return power;
  }();
  auto* bytes = static_cast<const uint8_t*>(data);
  auto add = [&](uint64_t& sum, uint64_t offset) {
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    CrcWord(sum, word);
  };
  uint64_t crc = ~before;
  for (; kHasCrcInstruction && length >= 3 * kLane; length -= 3 * kLane, bytes += 3 * kLane) {
    uint64_t second = 0, third = 0;
    for (uint64_t at = 0; at < kLane; at += 8) add(crc, at), add(second, kLane + at), add(third, 2 * kLane + at);
    crc = CrcMultiply(CrcMultiply(crc, kPastLane) ^ second, kPastLane) ^ third;
  }
  for (; kHasCrcInstruction && length >= 8; length -= 8, bytes += 8) add(crc, 0);
  return ~CrcByTable(crc, bytes, length);
}

}  // namespace store

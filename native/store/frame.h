// The log's unit, as docs/file-format.md describes it. lib/store/local/format.ts mirrors these numbers.
#pragma once

#include "checksum.h"

namespace store {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "The store's files are little-endian");

constexpr uint32_t kFormatVersion = 1;
constexpr int kSequenceBits = 50;
constexpr uint32_t kMaxEntryBytes = 16 << 20;

enum Kind : uint8_t {
  kPut = 1,
  kCopy,
  kRemove,
  kMark,
  kSet,
  kDelete,
  kStart,
  kSkip,
  // These are only asked for: they reach the log as kMark, kSkip or kRemove.
  kRelease,
  kDoom,
  kAdopt,
  kWake,
  kDiscard,
};

enum Flag : uint8_t { kLast = 1, kDurable = 2, kPlain = 4, kPeekable = 8, kDoomed = 16, kDamaged = 32 };

struct Frame {
  uint32_t headerSum;
  uint32_t payloadSum;
  uint32_t length;
  uint8_t kind;
  uint8_t flags;
  uint16_t aborts;
  uint32_t queue;
  uint32_t owner;
  uint64_t key;
  double expiresAt;
  uint64_t synced;

  static uint64_t SizeFor(uint64_t length) { return sizeof(Frame) + ((length + 7) & ~uint64_t{7}); }
  uint64_t Size() const { return SizeFor(length); }
  bool IsRow() const { return kind == kSet || kind == kDelete; }
  uint8_t* Payload() { return reinterpret_cast<uint8_t*>(this + 1); }

  // Covers where the frame stands, so neither stale blocks nor a frame inside a message body can pass for it.
  uint32_t HeaderSum(uint64_t position, uint64_t epoch) const {
    uint64_t block[8] = {position, epoch};
    memcpy(block + 2, this, sizeof(Frame));
    memset(block + 2, 0, sizeof headerSum);
    return Checksum(block, sizeof block);
  }
};
static_assert(sizeof(Frame) == 48);

// Frames that stand one after another in memory.
struct Frames {
  uint8_t* data;
  uint64_t size;

  template <class Visit>
  void Each(Visit visit) const {
    for (uint64_t offset = 0; offset < size;) {
      Frame& frame = *reinterpret_cast<Frame*>(data + offset);
      visit(frame, offset);
      offset += frame.Size();
    }
  }
};

}  // namespace store

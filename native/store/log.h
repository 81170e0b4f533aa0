// The mapped segment files, and reading frames from them.
#pragma once

#include "os.h"
#include "slots.h"

namespace store {

struct Segment {
  uint64_t base, epoch;
  // The position that no frame here passes: the end of the file, or the next segment's base.
  uint64_t limit;
  std::unique_ptr<os::Mapping> mapping;
  // Open until the segment is synced, so that this process hears of a write that failed.
  std::shared_ptr<os::File> file;

  uint8_t* At(uint64_t position) const { return mapping->data + (position - base); }
};

struct Walked {
  // The end of the last whole batch, the first position with no good frame, and the highest synced mark met.
  uint64_t end, stop, synced;
};

class Log {
 public:
  void Attach(const std::string& path, uint64_t base, uint64_t epoch) {
    auto file = std::make_shared<os::File>(path, O_RDWR);
    auto mapping = std::make_unique<os::Mapping>(*file, file->Size());
    if (!segments.empty()) segments.back().limit = std::min(segments.back().limit, base);
    segments.push_back({base, epoch, base + mapping->size, std::move(mapping), std::move(file)});
  }

  // Lets go of what is no longer needed. A retired segment must still be synced before anything after it counts.
  void Release(uint64_t start, uint64_t synced) {
    size_t retired = 0;
    for (size_t next = 1; next < segments.size() && segments[next].base <= synced; next++) {
      segments[next - 1].file.reset();
      if (segments[next].base <= start) retired = next;
    }
    segments.erase(segments.begin(), segments.begin() + retired);
  }

  const Segment* SegmentOf(uint64_t position) const {
    if (segments.empty() || position < segments.front().base) return nullptr;
    if (position >= segments.back().base) return &segments.back();
    auto before = [](uint64_t sought, const Segment& segment) { return sought < segment.base; };
    return &std::upper_bound(segments.begin(), segments.end(), position, before)[-1];
  }

  // Gives the frame's payload, unchecked, if a good header stands at the position.
  const uint8_t* Read(uint64_t position, Frame& frame, uint64_t expectedLength = 0) const {
    const Segment* segment = SegmentOf(position);
    if (!segment || position + sizeof frame > segment->limit) return nullptr;
    // Fetches the payload while the header is checked.
    for (uint64_t ahead = 64; ahead < std::min<uint64_t>(expectedLength + 112, 1024); ahead += 64) {
      __builtin_prefetch(segment->At(position + ahead));
    }
    memcpy(&frame, segment->At(position), sizeof frame);
    if (frame.kind == 0 || position + frame.Size() > segment->limit) return nullptr;
    return frame.headerSum == frame.HeaderSum(position, segment->epoch) ? segment->At(position + sizeof frame)
                                                                        : nullptr;
  }

  // Checks the copy, not the original, which a retiring segment can take away at any moment.
  bool CopyEntry(const Slot& slot, uint8_t* target) const {
    Frame frame;
    const uint8_t* payload = Read(slot.position, frame, slot.length);
    if (!payload || frame.length != slot.length || (frame.flags & kDamaged)) return false;
    if (frame.length) memcpy(target, payload, frame.length);
    return Checksum(target, frame.length) == frame.payloadSum;
  }

  // Entries before `checkFrom` are known to have been written whole, and are checked when they are read.
  Walked Walk(uint64_t from, uint64_t checkFrom) const {
    Walked walked = {from, from, 0};
    Frame frame;
    while (const uint8_t* payload = Read(walked.stop, frame)) {
      bool checked = frame.IsRow() || (walked.stop >= checkFrom && frame.kind != kSkip);
      if (checked && Checksum(payload, frame.length) != frame.payloadSum) break;
      walked.synced = std::max(walked.synced, frame.synced);
      walked.stop += frame.Size();
      if (frame.flags & kLast) walked.end = walked.stop;
    }
    return walked;
  }

  // The next position after `from` with a good header, or 0.
  uint64_t NextFrame(uint64_t from) const {
    Frame frame;
    for (const Segment& segment : segments) {
      uint64_t position = std::max(from + 8, segment.base);
      for (uint64_t end = WrittenEnd(segment, position); position < end; position += 8) {
        if (Read(position, frame)) return position;
      }
    }
    return 0;
  }

  // A position, `from` or later, after which the segment holds only zeros.
  static uint64_t WrittenEnd(const Segment& segment, uint64_t from) {
    static const uint8_t zeros[4096] = {};
    uint64_t end = segment.limit;
    while (end > from) {
      uint64_t length = std::min<uint64_t>(sizeof zeros, end - from);
      if (memcmp(segment.At(end - length), zeros, length) != 0) return end;
      end -= length;
    }
    return from;
  }

  bool Faulted() const {
    return std::any_of(segments.begin(), segments.end(), [](const Segment& each) { return each.mapping->Faulted(); });
  }

  std::vector<Segment> segments;
};

}  // namespace store

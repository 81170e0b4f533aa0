// One owner's view of a store, and the operations that must be fast. Whatever is out of the ordinary is returned as a
// Status, for TypeScript to put right before it calls again.
#pragma once

#include <unordered_set>

#include "chore.h"
#include "log.h"

namespace store {

enum Status {
  kDone,
  kNothing,
  kConflict,
  kOverLimit,    // `detail` is the limit's index.
  kSmallBuffer,  // `length` is what the entry needs.
  kRowsChanged,
  kBehind,  // There are segments to attach, or the frame at `applied` is not good.
  kUnrepaired,
  kNoSequence,  // `detail` is how many numbers are needed.
  kNoRoom,      // `detail` is how many bytes are needed.
  kNoRoomToGrow,
  kBadEntry,  // `detail` is its position.
};

constexpr uint32_t kAnyQueue = 0;

enum TakeMode { kTakeRemove, kTakeClaim, kTakeClaimPeekable };

// Read by TypeScript after a call, as its Result enum says.
struct Results {
  double key, length, expiresAt, flags, aborts, owner, detail, applied, nextExpiry;
};

struct Bytes {
  uint8_t* data;
  uint64_t size;
};

class Engine {
 public:
  Engine(std::shared_ptr<Control> shares, Results& out) : control(std::move(shares)), results(out) {}

  Status CatchUp() {
    if (frozen) return kDone;
    auto tail = static_cast<uint64_t>(shared_.tail);
    if (log.segments.empty() || shared_.head != log.segments.back().base) return kBehind;
    if (index.applied == tail) return kDone;
    Frame frame;
    std::string row;
    while (index.applied < tail) {
      const uint8_t* payload = log.Read(index.applied, frame);
      if (!payload) break;
      if (frame.IsRow()) {
        row.assign(reinterpret_cast<const char*>(payload), frame.length);
        if (Checksum(row.data(), row.size()) != frame.payloadSum) break;
      }
      index.Apply(frame, row);
    }
    Report();
    return index.applied == tail ? kDone : kBehind;
  }

  void Report() {
    results.applied = index.applied;
    results.nextExpiry = index.nextExpiry;
  }

  Status Peek(uint32_t queue, Seek seek, uint64_t key, State widest, Bytes target) {
    if (Status status = CatchUp()) return status;
    const Slot* slot = index.Find(queue, seek, key, widest);
    return slot ? Deliver(*slot, target) : kNothing;
  }

  // The caller checked its guards against the rows as they were at `rowsAt`.
  Status Take(uint32_t queue, Seek seek, uint64_t key, TakeMode mode, double rowsAt, Bytes target) {
    if (Status status = CatchUp()) return status;
    if (shared_.rowChange > rowsAt) return kRowsChanged;
    if (!index.Find(queue, seek, key, kFree)) return kNothing;
    Locked locked(*control);
    if (Status status = Prepare(rowsAt)) return status;
    const Slot* slot = index.Find(queue, seek, key, kFree);
    if (!slot) return kNothing;
    if (Status status = Deliver(*slot, target)) return status;

    bool removes = mode == kTakeRemove && (slot->flags & kPlain) && !Expired(*slot);
    Frame frame = FrameFor(removes ? kRemove : kMark, queue, *slot);
    if (!removes) frame.owner = control->owner;
    if (mode == kTakeClaimPeekable) frame.flags |= kPeekable;
    results.owner = frame.owner;
    Frames frames = {reinterpret_cast<uint8_t*>(&frame), sizeof frame};
    return Append(frames, removes && (slot->flags & kDurable), removes ? slot->length : 0);
  }

  // `limits` holds, for each limit, its bytes, its number of queues (-1 for all), and those queues.
  Status Commit(Frames frames, const double* limits, size_t limitsLength, double rowsAt, bool durable) {
    frames.Each([](Frame& frame, uint64_t) {
      memset(frame.Payload() + frame.length, 0, frame.Size() - sizeof frame - frame.length);
      frame.payloadSum = Checksum(frame.Payload(), frame.length);
    });
    if (Status status = CatchUp()) return status;
    Locked locked(*control);
    if (Status status = Prepare(rowsAt)) return status;

    Effect effect;
    changes_.clear();
    frames.Each([&](Frame& frame, uint64_t) { effect.conflicts |= !Weigh(frame, effect); });
    if (effect.conflicts) return kConflict;
    if (limitsLength > 0 && !WithinLimits(limits, limitsLength, effect)) return kOverLimit;
    if (frames.size == 0) return kDone;

    // On a full disk a receive may still leave its journal copy and acknowledgment, and a little bookkeeping passes.
    bool bookkeeping = effect.newRows <= 4096 && (!durable || effect.deletes);
    bool grows =
        effect.added + effect.puts + (bookkeeping ? 0 : effect.newRows) > 2 * effect.freed + 1024 * effect.removes;
    if (!HasRoom(frames.size) || (grows && shared_.scarce)) return Needs(grows ? kNoRoomToGrow : kNoRoom, frames.size);
    auto sequence = static_cast<uint64_t>(shared_.nextSequence);
    if (sequence + effect.puts > shared_.sequenceLimit) return Needs(kNoSequence, effect.puts);
    shared_.nextSequence.store(sequence + effect.puts, std::memory_order_relaxed);

    woken_.clear();
    frames.Each([&](Frame& frame, uint64_t offset) { Resolve(frame, index.applied + offset, sequence); });
    if (effect.rows) shared_.rowChange = index.applied + frames.size;
    Append(frames, durable, effect.freed);
    if (effect.puts) {
      frames.Each([&](Frame& frame, uint64_t) {
        if (frame.kind == kPut) control->CountPut(frame.queue);
      });
    }
    for (uint32_t queue : woken_) control->Signal(queue);
    if (!woken_.empty()) control->Signal(kAnyQueue);
    return kDone;
  }

  // Copies forward about `budget` bytes of what is live before a position; `detail` says how many. kNothing means that
  // no more is left there.
  Status Relocate(uint64_t before, uint64_t budget) {
    Locked locked(*control);
    if (Status status = Prepare(INFINITY)) return status;
    std::vector<uint64_t> words;
    uint64_t size = 0, wanted = 0;
    auto add = [&](const Frame& header) -> Frame* {
      wanted = header.Size();
      if (size >= budget || !HasRoom(size + wanted)) return nullptr;
      words.resize((size += wanted) / 8);
      return new (&words[(size - wanted) / 8]) Frame(header);
    };
    auto copyEntry = [&](uint32_t queue, const Slot& slot) {
      if (slot.position >= before) return true;
      Frame* frame = add(FrameFor(kCopy, queue, slot));
      if (frame && !log.CopyEntry(slot, frame->Payload())) frame->flags |= kDamaged;
      return frame != nullptr;
    };
    auto copyRow = [&](const auto& named) {
      auto& [name, row] = named;
      if (row.position >= before) return true;
      auto length = static_cast<uint32_t>(name.size() + row.value.size());
      Frame* frame = add({0, 0, length, kSet, 0, 0, uint32_t(name.size()), row.owner, row.version, 0, 0});
      if (frame) std::copy(row.value.begin(), row.value.end(), std::copy(name.begin(), name.end(), frame->Payload()));
      return frame != nullptr;
    };
    auto isOld = [&](const Page& page) { return page.minPosition < before; };
    if (index.Sweep(kFree, kClaimed, isOld, copyEntry)) std::all_of(index.rows.begin(), index.rows.end(), copyRow);
    // A failed read may pass, so it must not be written down as damage.
    if (log.Faulted()) return kBehind;
    if (wanted == 0) return kNothing;
    if (size == 0) return budget > 0 ? Needs(kNoRoom, wanted) : Needs(kDone, 0);

    Frames frames = {reinterpret_cast<uint8_t*>(words.data()), size};
    frames.Each([](Frame& frame, uint64_t) { frame.payloadSum = Checksum(frame.Payload(), frame.length); });
    results.detail = size;
    return Append(frames, false, 0);
  }

  // Records where the log now starts. Call under the lock.
  Status AppendStart(uint64_t start) {
    Frame frame = {0, 0, 0, kStart, 0, 0, 0, 0, start, 0, 0};
    return Append({reinterpret_cast<uint8_t*>(&frame), sizeof frame}, false, 0);
  }

  bool Dead(uint32_t owner) const { return owner && (frozen ? frozen->count(owner) : !control->Alive(owner)); }

  std::unordered_set<uint32_t> DeadHolders() const {
    std::unordered_set<uint32_t> dead;
    for (auto [owner, count] : index.holdings) {
      if (Dead(owner)) dead.insert(owner);
    }
    return dead;
  }

  Chore PlanSync() {
    if (log.segments.empty()) throw os::Error{EIO, "sync", control->folder.path};
    Chore chore = {control, {}, log.segments.back().base, log.segments.back().epoch, index.applied, {}, nullptr};
    if (log.segments.size() > 1 && log.segments.end()[-2].file) log.Release(index.start, shared_.synced);
    // Newest first, before it has grown: each mapped page that is synced interrupts the writer.
    for (auto each = log.segments.rbegin(); each != log.segments.rend() && each->file; ++each) {
      chore.files.push_back(each->file);
    }
    return chore;
  }

  const std::shared_ptr<Control> control;
  Results& results;
  Log log;
  Index index;
  // Set in a snapshot, to the owners that were dead when it was taken.
  std::optional<std::unordered_set<uint32_t>> frozen;

 private:
  struct Effect {
    uint64_t puts = 0, removes = 0, added = 0, freed = 0, newRows = 0;
    bool rows = false, deletes = false, conflicts = false;
  };

  static bool Expired(const Slot& slot) {
    using namespace std::chrono;
    if (slot.expiresAt == INFINITY) return false;
    return slot.expiresAt <= duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
  }

  static Frame FrameFor(Kind kind, uint32_t queue, const Slot& slot) {
    uint32_t length = kind == kCopy ? slot.length : 0;
    auto flags = static_cast<uint8_t>(slot.flags & ~kLast);
    return {0, 0, length, kind, flags, uint16_t(slot.aborts), queue, uint32_t(slot.owner), slot.key, slot.expiresAt, 0};
  }

  Status Needs(Status status, double detail) {
    results.detail = detail;
    return status;
  }

  bool HasRoom(uint64_t size) const { return index.applied + size <= log.segments.back().limit; }

  Status Prepare(double rowsAt) {
    if (control->NeedsRepair()) return kUnrepaired;
    if (Status status = CatchUp()) return status;
    return shared_.rowChange > rowsAt ? kRowsChanged : kDone;
  }

  Status Deliver(const Slot& slot, Bytes target) {
    results.key = slot.key;
    results.length = slot.length;
    results.expiresAt = slot.expiresAt;
    results.flags = slot.flags;
    results.aborts = slot.aborts;
    results.owner = slot.owner;
    if (slot.length > target.size) return kSmallBuffer;
    return log.CopyEntry(slot, target.data) ? kDone : Needs(kBadEntry, slot.position);
  }

  // Adds up what a frame would do, changing nothing. Returns false if it conflicts.
  bool Weigh(Frame& frame, Effect& effect) {
    if (frame.kind == kWake) return true;
    if (frame.kind == kPut) {
      effect.puts++;
      effect.added += frame.length;
      changes_.emplace_back(frame.queue, frame.length);
      return true;
    }
    if (frame.IsRow()) {
      std::string_view name(reinterpret_cast<char*>(frame.Payload()), frame.queue);
      bool isCallers = name.find('\0') != name.npos;
      if (frame.kind == kSet && !frame.owner && isCallers && !index.rows.count(name)) effect.newRows += frame.length;
      effect.deletes |= frame.kind == kDelete;
      return effect.rows = true;
    }
    const Slot* slot = index.Find(frame.queue, kAt, frame.key, kClaimed);
    if (frame.kind == kDoom) return !slot || slot->owner;
    if (!slot) return false;
    if (frame.kind == kAdopt) return slot->owner;
    if (frame.kind == kRelease) return slot->owner == control->owner && !(slot->flags & kDoomed);
    effect.removes++;
    effect.freed += slot->length;
    changes_.emplace_back(frame.queue, -static_cast<int64_t>(slot->length));
    return frame.kind == kDiscard || slot->owner == (frame.owner ? control->owner : 0);
  }

  bool WithinLimits(const double* limits, size_t length, const Effect& effect) {
    std::sort(changes_.begin(), changes_.end());
    results.detail = 0;
    for (size_t at = 0; at + 2 <= length; results.detail++) {
      double maxBytes = limits[at++], queues = limits[at++];
      int64_t bytes = queues < 0 ? index.usage.bytes + effect.added - effect.freed : 0;
      for (; queues > 0 && at < length; queues--) {
        auto id = static_cast<uint32_t>(limits[at++]);
        if (auto queue = index.queues.find(id); queue != index.queues.end()) bytes += queue->second.usage.bytes;
        auto change = std::lower_bound(changes_.begin(), changes_.end(), std::pair(id, INT64_MIN));
        for (; change != changes_.end() && change->first == id; ++change) bytes += change->second;
      }
      if (bytes > maxBytes) return false;
    }
    return true;
  }

  // Turns what was asked for into what the log records.
  void Resolve(Frame& frame, uint64_t position, uint64_t& sequence) {
    uint8_t asked = frame.kind;
    bool wakes = asked == kPut || asked == kRelease || asked == kWake;
    if (wakes && (woken_.empty() || woken_.back() != frame.queue)) woken_.push_back(frame.queue);
    if (frame.owner) frame.owner = control->owner;
    if (asked == kPut) frame.key += sequence++;
    if (asked == kSet) frame.key = position + 1;
    if (asked < kRelease) return;

    const Slot* slot = asked == kWake ? nullptr : index.Find(frame.queue, kAt, frame.key, kClaimed);
    if (!slot) {
      frame.kind = kSkip;
      return;
    }
    int aborts = std::min<int>(slot->aborts + frame.aborts, UINT16_MAX);
    frame = FrameFor(asked == kDiscard ? kRemove : kMark, frame.queue, *slot);
    frame.aborts = aborts;
    if (asked == kDoom) frame.flags |= kDoomed;
    if (asked == kAdopt) frame.owner = control->owner;
    if (asked == kRelease) {
      frame.owner = 0;
      frame.flags &= ~kPeekable;
    }
  }

  Status Append(Frames frames, bool durable, uint64_t freed) {
    if (!HasRoom(frames.size)) return Needs(kNoRoom, frames.size);
    const Segment& head = log.segments.back();
    uint64_t position = index.applied;
    auto synced = static_cast<uint64_t>(shared_.synced);
    frames.Each([&](Frame& frame, uint64_t offset) {
      if (offset + frame.Size() == frames.size) frame.flags |= kLast;
      frame.synced = synced;
      frame.headerSum = frame.HeaderSum(position + offset, head.epoch);
    });
    try {
      Write(head, frames, durable);
      shared_.tail.store(position + frames.size, std::memory_order_release);
      control->CheckMapping();
    } catch (...) {
      shared_.clean = 0;
      throw;
    }
    shared_.debt.store(shared_.debt + frames.size + freed, std::memory_order_relaxed);
    frames.Each([&](Frame& frame, uint64_t) {
      index.Apply(frame, {reinterpret_cast<char*>(frame.Payload()), frame.length});
    });
    Report();
    return kDone;
  }

  // For small batches the mapping is ten times faster than a call, but it dirties whole folios, which makes the next
  // sync slow. So durable batches go by call, and so do the few that follow one, unless many share that sync.
  void Write(const Segment& head, Frames frames, bool durable) {
    constexpr double kWritesAfterDurable = 16;
    constexpr uint64_t kLarge = 32 << 10, kSharedSync = 8 << 10;
    if (durable) WriteZerosAhead(head, frames.size);
    bool syncsAlone = durable && index.applied < shared_.synced + kSharedSync;
    double byCall = syncsAlone ? kWritesAfterDurable : shared_.writesByCall.load();
    if (byCall > 0) shared_.writesByCall.store(byCall - 1, std::memory_order_relaxed);
    if (byCall > 0 || frames.size >= kLarge) {
      return control->disk.Write(*head.file, frames.data, frames.size, index.applied - head.base);
    }
    head.mapping->Write(index.applied - head.base, frames.data, frames.size);
    if (head.mapping->Faulted()) throw os::Error{EFAULT, "write", head.file->path};
  }

  // The first sync of an allocated block also costs the file system a change of its own. This pays for many at once.
  void WriteZerosAhead(const Segment& head, uint64_t batchSize) {
    constexpr uint64_t kLeast = 256 << 10, kMost = 2 << 20;
    // A larger write would make larger folios, which every later sync has to walk.
    static uint8_t zeros[64 << 10];
    uint64_t from = index.applied + batchSize;
    if (from <= shared_.zeroedTo || batchSize > kLeast) return;
    uint64_t to = std::min(from + std::clamp(64 * batchSize, kLeast, kMost), head.limit);
    for (; from < to; from += sizeof zeros) {
      control->disk.Write(*head.file, zeros, std::min(sizeof zeros, to - from), from - head.base);
    }
    shared_.zeroedTo = to;
  }

  Shared& shared_ = *control->shared;
  std::vector<std::pair<uint32_t, int64_t>> changes_;
  std::vector<uint32_t> woken_;
};

}  // namespace store

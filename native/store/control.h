// What the processes that have a store open share: its lock, the log's end, who is alive, and the words they sleep on.
// None of it is needed after they have all gone.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "os.h"
#include "slots.h"

namespace store {

// Numbers are doubles, so that TypeScript reads them with no call. Its Field enum mirrors this layout.
struct Shared {
  using Number = std::atomic<double>;
  static constexpr uint32_t kTokens = 4096, kTallies = 16384;

  Number version;
  Number tail;       // The end of the last published batch. Storing it is what commits.
  Number head;       // Where the last segment begins.
  Number rowChange;  // The end of the last batch that changed a row.
  Number nextSequence, sequenceLimit;
  Number debt;    // Bytes written or freed since the last round of upkeep.
  Number clean;   // 0 while something may lie beyond the tail.
  Number scarce;  // 1 while the reserve is drawn on.
  Number writesByCall;
  Number synced, syncedCheck;
  Number failures, failuresRepaired;
  Number checkpointAt, life, nextOwner, zeroedTo;
  alignas(256) os::Word lock;
  alignas(64) os::Word syncing;
  alignas(64) os::Word bell;
  alignas(512) os::Word tokens[kTokens];
  // Puts by queue. Writers count them, since a reader that falls behind never sees the frames of retired segments.
  struct Tally {
    os::Word queue, count;
  } tallies[kTallies];
};

class Control {
 public:
  // The low bits of a token word say who must be woken when it changes.
  static constexpr uint32_t kSleeper = 1, kWatcher = 2, kTokenStep = 4;

  // Returns holding the gate, which keeps other openers out until Join.
  Control(const std::string& path, os::Disk changes, double patienceMs)
      : disk(std::move(changes)),
        folder(path, O_RDONLY | O_DIRECTORY),
        patienceMs_(patienceMs),
        file_(path + "/control", O_RDWR | O_CREAT) {
    if (!Eventually(patienceMs, [&] { return file_.TryLock(kGateByte); })) throw os::Error{ETIMEDOUT, "lock", path};
    first = !file_.LockedByOthers(kOwnerBytes, 0);
    // The folder's lock shows users of a control file that has since been deleted, who would not see ours.
    if (first && !Eventually(1000, [&] { return folder.TryLockWhole(LOCK_EX); })) throw os::Error{EBUSY, "lock", path};
    folder.TryLockWhole(LOCK_SH);
    if (first && file_.Size() < sizeof(Shared)) {
      folder.AvoidCopyOnWrite();
      file_.AvoidCopyOnWrite();
      disk.Allocate(file_, sizeof(Shared));
    }
    mapping = std::make_shared<os::Mapping>(file_, sizeof(Shared));
    shared = reinterpret_cast<Shared*>(mapping->data);
    if (first) Reset();
  }

  ~Control() { Leave(); }

  template <class InUse>
  void Join(InUse inUse) {
    do {
      owner = std::max(kOpener + 1, static_cast<uint32_t>(shared->nextOwner) % (1 << kOwnerBits));
      shared->nextOwner = owner + 1;
    } while (inUse(owner) || !file_.TryLock(kOwnerBytes + owner));
    file_.Unlock(kGateByte, 1);
  }

  // To others this is the same as dying.
  void Leave() {
    folder.TryLockWhole(LOCK_UN);
    file_.Unlock(0, 0);
  }

  bool Alive(uint32_t other) const { return other == owner || file_.LockedByOthers(kOwnerBytes + other, 1); }
  void Pin() const { file_.TryLock(kPinByte, F_RDLCK); }
  bool Pinned() const { return file_.LockedByOthers(kPinByte, 1); }
  bool NeedsRepair() const { return !shared->clean || shared->failures != shared->failuresRepaired; }

  void CheckMapping() const {
    if (mapping->Faulted()) throw os::Error{EFAULT, "write", file_.path};
  }

  // Whatever is at the path after the folder was deleted or moved is another store, which this lock does not cover.
  void CheckPlace() const {
    if (!file_.StillAtPath()) throw os::Error{ESTALE, "use", folder.path};
  }

  void Lock() {
    uint32_t free = 0;
    if (depth_ == 0 && !shared->lock.compare_exchange_strong(free, owner)) Contend();
    depth_++;
  }

  void Unlock() {
    if (--depth_ > 0) return;
    if (shared->lock.exchange(0) & kContended) os::Wake(shared->lock, 1);
    if (toWake_.empty()) return;
    for (os::Word* word : toWake_) os::Wake(*word);
    toWake_.clear();
  }

  // Call under the lock. With no place left near its own, a queue takes over that of the oldest queue there.
  void CountPut(uint32_t queue) {
    constexpr auto relaxed = std::memory_order_relaxed;
    Shared::Tally* oldest = nullptr;
    for (uint32_t step = 0, home = queue * 2654435761u >> 18; step < 16; step++) {
      Shared::Tally& tally = shared->tallies[(home + step) % Shared::kTallies];
      if (tally.queue.load(relaxed) == queue) return tally.count.store(tally.count.load(relaxed) + 1, relaxed);
      if (!oldest || tally.queue < oldest->queue) oldest = &tally;
    }
    oldest->count = 1;
    oldest->queue = queue;
  }

  void FreeAbandonedLock() {
    uint32_t holder = shared->lock & ~kContended;
    if (holder == 0 || Alive(holder)) return;
    Lock();
    Unlock();
  }

  // Call under the lock, after publishing.
  void Signal(uint32_t queue) {
    os::Word& word = shared->tokens[queue % Shared::kTokens];
    uint32_t before = word.exchange((word & -kTokenStep) + kTokenStep);
    if (before & kSleeper) toWake_.push_back(&word);
    if (before & kWatcher) {
      shared->bell++;
      if (toWake_.empty() || toWake_.back() != &shared->bell) toWake_.push_back(&shared->bell);
    }
  }

  void Wait(uint32_t queue, uint32_t token, double ms) {
    os::Word& word = shared->tokens[queue % Shared::kTokens];
    for (auto began = Clock::now(); MsSince(began) < ms;) {
      uint32_t value = word.fetch_or(kSleeper) | kSleeper;
      if (value / kTokenStep != token) return;
      os::Sleep(word, value, std::clamp(ms - MsSince(began), 0.0, 1000.0));
    }
    // A writer may have died after it published and before it moved the token.
    FreeAbandonedLock();
  }

  void AdvanceSynced(double position) {
    double known = shared->synced;
    while (known < position && !shared->synced.compare_exchange_weak(known, position)) continue;
    shared->syncedCheck = CheckOf(shared->synced);
  }

  const os::Disk disk;
  const os::File folder;
  std::shared_ptr<os::Mapping> mapping;
  Shared* shared;
  bool first;
  uint32_t owner = kOpener;
  // The kernel reports a failed write once to each open file, so two threads must not sync through one at a time.
  std::mutex syncMutex;
  std::mutex checkpointMutex;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr off_t kGateByte = 0, kPinByte = 1, kOwnerBytes = 2;
  static constexpr uint32_t kOpener = 1, kContended = 1u << 31;

  static double MsSince(Clock::time_point then) {
    return std::chrono::duration<double, std::milli>(Clock::now() - then).count();
  }

  static double CheckOf(double position) { return Checksum(&position, sizeof position); }

  template <class Attempt>
  static bool Eventually(double ms, Attempt attempt) {
    for (auto began = Clock::now(); !attempt(); os::Pause(500)) {
      if (MsSince(began) > ms) return false;
    }
    return true;
  }

  // The file may be from before a power cut, or a copy. Only two hints are kept, which hold however stale they are.
  void Reset() {
    double synced = shared->syncedCheck == CheckOf(shared->synced) ? shared->synced.load() : 0;
    shared->failures = shared->failures != shared->failuresRepaired;
    shared->failuresRepaired = 0;
    shared->synced = synced;
    shared->version = kFormatVersion;
    for (Shared::Number* field = &shared->tail; field < &shared->synced; field++) *field = 0;
    shared->checkpointAt = shared->life = shared->nextOwner = shared->zeroedTo = 0;
    shared->lock = shared->syncing = 0;
  }

  // The word names its holder, so a holder that died is found out by its byte lock, and the lock is taken over.
  void Contend() {
    os::Word& lock = shared->lock;
    for (int spin = 0; spin < 100; spin++) {
      os::Relax();
      uint32_t free = 0;
      if (lock.load(std::memory_order_relaxed) == 0 && lock.compare_exchange_strong(free, owner)) return;
    }
    for (int timeouts = 0;;) {
      constexpr double kSliceMs = 10;
      uint32_t held = lock;
      if (!lock.compare_exchange_strong(held, (held ? held : owner) | kContended)) continue;
      if (held == 0) return;
      held |= kContended;
      if (os::Sleep(lock, held, kSliceMs)) continue;
      if (!Alive(held & ~kContended) && lock.compare_exchange_strong(held, owner | kContended)) {
        // It may have left half a batch, or have published one and woken nobody.
        shared->clean = 0;
        for (uint32_t queue = 0; queue < Shared::kTokens; queue++) Signal(queue);
        return;
      }
      if (++timeouts * kSliceMs > patienceMs_) throw os::Error{ETIMEDOUT, "lock", folder.path};
    }
  }

  const double patienceMs_;
  const os::File file_;
  int depth_ = 0;
  std::vector<os::Word*> toWake_;
};

class Locked {
 public:
  explicit Locked(Control& control) : control_(control) { control.Lock(); }
  ~Locked() { control_.Unlock(); }

 private:
  Control& control_;
};

}  // namespace store

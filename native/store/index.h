// What the log means: the entries and rows that are live after its frames up to `applied`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "slots.h"

namespace store {

// Entries in different states are kept apart, so that a search never has to step over any.
enum State { kFree, kClaimedPeekable, kClaimed, kStateCount };

struct Usage {
  uint64_t count = 0, bytes = 0;
};

struct Queue {
  Slots states[kStateCount];
  Usage usage;
};

struct Row {
  std::string value;
  uint64_t version, position;
  uint32_t owner;
};

struct Index {
  std::unordered_map<uint32_t, Queue> queues;
  std::map<std::string, Row, std::less<>> rows;
  // How many claims and rows each owner has.
  std::unordered_map<uint32_t, uint64_t> holdings;
  Usage usage;
  uint64_t liveBytes = 0;
  uint64_t start = 0, applied = 0;
  double nextExpiry = INFINITY;

  // Looks among the states up to `widest`.
  const Slot* Find(uint32_t id, Seek seek, uint64_t key, State widest) const {
    auto queue = queues.find(id);
    if (queue == queues.end()) return nullptr;
    const Slot* best = nullptr;
    for (int state = kFree; state <= widest; state++) {
      const Slot* slot = queue->second.states[state].Find(seek, key);
      if (slot && (!best || (slot->key < best->key) == (seek == kAfter))) best = slot;
    }
    return best;
  }

  // Frames about entries and rows that are not here are ignored: those began in a segment that has retired.
  void Apply(const Frame& frame, std::string_view payload) {
    Slot slot;
    switch (frame.kind) {
      case kPut:
      case kCopy:
        if (frame.kind == kCopy && Move(frame)) break;
        Insert(frame.queue,
               {frame.key, frame.flags, applied, frame.expiresAt, frame.length, frame.aborts, frame.owner});
        break;
      case kRemove:
        Erase(frame.queue, frame.key, slot);
        break;
      case kMark:
        if (!Erase(frame.queue, frame.key, slot)) break;
        slot.flags = frame.flags;
        slot.aborts = frame.aborts;
        slot.owner = frame.owner;
        Insert(frame.queue, slot);
        break;
      case kSet:
      case kDelete:
        ApplyRow(frame, payload);
        break;
      case kStart:
        if (frame.key > start) DropEmptyQueues();
        start = std::max(start, frame.key);
        break;
    }
    applied += frame.Size();
  }

  // Counts a slot that is already in its place.
  void Count(Queue& queue, const Slot& slot, int64_t sign) {
    for (Usage* total : {&queue.usage, &usage}) {
      total->count += sign;
      total->bytes += sign * static_cast<int64_t>(slot.length);
    }
    Hold(slot.owner, slot.length, sign);
    if (sign > 0 && !slot.owner) nextExpiry = std::min(nextExpiry, slot.expiresAt);
  }

  void AddRow(std::string_view name, Row row) {
    Hold(row.owner, name.size() + row.value.size(), 1);
    rows.emplace_hint(rows.end(), name, std::move(row));
  }

  // Visits the slots of the pages that are `wanted`, until `visit` returns false. Returns whether it came to the end.
  template <class Wanted, class Visit>
  bool Sweep(State from, State to, Wanted wanted, Visit visit) {
    for (auto& [id, queue] : queues) {
      for (int state = from; state <= to; state++) {
        for (Page& page : queue.states[state].pages) {
          if (!wanted(page)) continue;
          page.Measure();
          for (const Slot& slot : page) {
            if (!visit(id, slot)) return false;
          }
        }
      }
    }
    return true;
  }

  // Pairs of queue and key.
  std::vector<double> Due(double now, size_t limit) {
    std::vector<double> found;
    if (nextExpiry > now) return found;
    double earliest = INFINITY;
    auto wanted = [&](const Page& page) {
      if (page.minExpiry > now) earliest = std::min(earliest, page.minExpiry);
      return page.minExpiry <= now;
    };
    auto visit = [&](uint32_t id, const Slot& slot) {
      earliest = std::min(earliest, slot.expiresAt);
      if (slot.expiresAt <= now) found.insert(found.end(), {double(id), double(slot.key)});
      return found.size() < 2 * limit;
    };
    if (Sweep(kFree, kFree, wanted, visit)) nextExpiry = earliest;
    return found;
  }

 private:
  void Insert(uint32_t id, const Slot& slot) {
    Queue& queue = queues[id];
    queue.states[!slot.owner ? kFree : slot.flags & kPeekable ? kClaimedPeekable : kClaimed].Insert(slot);
    Count(queue, slot, 1);
  }

  // A copy of an entry that is already here differs from it only in its position.
  bool Move(const Frame& frame) {
    auto queue = queues.find(frame.queue);
    if (queue == queues.end()) return false;
    auto& states = queue->second.states;
    return std::any_of(states, states + kStateCount, [&](Slots& slots) { return slots.Move(frame.key, applied); });
  }

  bool Erase(uint32_t id, uint64_t key, Slot& erased) {
    auto queue = queues.find(id);
    if (queue == queues.end()) return false;
    for (Slots& slots : queue->second.states) {
      if (!slots.Erase(key, erased)) continue;
      Count(queue->second, erased, -1);
      return true;
    }
    return false;
  }

  // A row's payload is its name, whose length stands where an entry has its queue, and then its value.
  void ApplyRow(const Frame& frame, std::string_view payload) {
    std::string_view name = payload.substr(0, frame.queue);
    auto place = rows.lower_bound(name);
    if (place == rows.end() || place->first != name) {
      place = rows.emplace_hint(place, name, Row{});
    } else {
      Hold(place->second.owner, name.size() + place->second.value.size(), -1);
    }
    if (frame.kind == kDelete) return void(rows.erase(place));
    Row& row = place->second;
    row.value = payload.substr(name.size());
    row.version = frame.key;
    row.position = applied;
    row.owner = frame.owner;
    Hold(row.owner, payload.size(), 1);
  }

  void Hold(uint32_t owner, uint64_t length, int64_t sign) {
    liveBytes += sign * Frame::SizeFor(length);
    if (owner && (holdings[owner] += sign) == 0) holdings.erase(owner);
  }

  void DropEmptyQueues() {
    for (auto queue = queues.begin(); queue != queues.end();) {
      queue = queue->second.usage.count ? std::next(queue) : queues.erase(queue);
    }
  }
};

}  // namespace store

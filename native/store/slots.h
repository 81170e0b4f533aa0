// Entries in key order: a sorted list of small pages, which a copy of the list shares until one side changes them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <vector>

#include "frame.h"

namespace store {

constexpr int kOwnerBits = 23;

struct Slot {
  uint64_t key : 56, flags : 8;
  uint64_t position;
  double expiresAt;
  uint64_t length : 25, aborts : 16, owner : kOwnerBits;
};
static_assert(sizeof(Slot) == 32);

enum Seek { kAt, kAfter, kBefore };

// Holds slots of one band, and is never empty.
struct Page {
  static constexpr uint32_t kCapacity = 256;

  uint64_t first = 0, last = 0;
  // Lower bounds, by which sweeps pass over whole pages.
  double minExpiry = INFINITY;
  uint64_t minPosition = UINT64_MAX;
  std::shared_ptr<Slot[]> slots;
  uint16_t from = 0, to = 0, capacity = 0;

  Slot* begin() const { return slots.get() + from; }
  Slot* end() const { return slots.get() + to; }
  uint32_t Count() const { return to - from; }
  bool SameBand(uint64_t key) const { return key >> kSequenceBits == first >> kSequenceBits; }

  // The first slot at or after a key that is at most `last`. Sequences are mostly even, so a guess saves cache misses.
  Slot* LowerBound(uint64_t key) const {
    if (key <= first) return begin();
    Slot* guess = begin() + (key - first) * (Count() - 1) / (last - first);
    if (guess->key == key) return guess;
    auto below = [](const Slot& slot, uint64_t sought) { return slot.key < sought; };
    return guess->key < key ? std::lower_bound(guess, end(), key, below) : std::lower_bound(begin(), guess, key, below);
  }

  void Assign(const void* source, uint32_t count, uint32_t room) {
    std::shared_ptr<Slot[]> fresh(new Slot[room]);
    if (count) memcpy(fresh.get(), source, count * sizeof(Slot));
    slots = std::move(fresh);
    from = 0;
    to = count;
    capacity = room;
  }

  void Resize(uint32_t room) { Assign(begin(), Count(), room); }

  void Unshare() {
    if (slots.use_count() > 1) Resize(capacity);
    std::atomic_thread_fence(std::memory_order_acquire);
  }

  void Cover(const Slot& slot) {
    minExpiry = std::min(minExpiry, slot.expiresAt);
    minPosition = std::min(minPosition, slot.position);
  }

  void Measure() {
    first = begin()->key;
    last = end()[-1].key;
    minExpiry = INFINITY;
    minPosition = UINT64_MAX;
    for (const Slot& slot : *this) Cover(slot);
  }

  void Insert(const Slot& slot) {
    if (to == capacity) Resize(std::clamp(2 * Count(), 4u, kCapacity));
    Unshare();
    Slot* place = slot.key > last ? end() : LowerBound(slot.key);
    if (place == begin()) first = slot.key;
    if (place == end()) last = slot.key;
    if (place == begin() && from > 0) {
      slots[--from] = slot;
    } else {
      std::copy_backward(place, end(), end() + 1);
      *place = slot;
      to++;
    }
    Cover(slot);
  }

  void Erase(uint32_t index) {
    if (index == 0) {
      first = slots[++from].key;
      return;
    }
    Unshare();
    std::copy(begin() + index + 1, end(), begin() + index);
    last = slots[--to - 1].key;
    if (Count() * 3 < capacity) Resize(Count());
  }
};

class Slots {
 public:
  const Slot* Find(Seek seek, uint64_t key) const {
    if (seek == kAfter) key++;
    size_t index = PageFor(key);
    const Slot* slot = index < pages.size() ? pages[index].LowerBound(key) : nullptr;
    if (seek == kAfter) return slot;
    if (seek == kAt) return slot && slot->key == key ? slot : nullptr;
    if (slot && slot != pages[index].begin()) return slot - 1;
    return index > 0 ? pages[index - 1].end() - 1 : nullptr;
  }

  void Insert(const Slot& slot) {
    size_t index = PageFor(slot.key);
    if (index < pages.size() && slot.key > pages[index].first) {
      if (pages[index].Count() == Page::kCapacity) Split(index);
      return pages[slot.key > pages[index].last ? index + 1 : index].Insert(slot);
    }
    bool follows = index > 0 && pages[index - 1].SameBand(slot.key);
    if (follows && HasRoom(pages[index - 1])) return pages[index - 1].Insert(slot);
    if (index < pages.size() && pages[index].SameBand(slot.key) && HasRoom(pages[index])) {
      return pages[index].Insert(slot);
    }
    Page& page = *pages.emplace(pages.begin() + index);
    if (follows && index + 1 == pages.size()) page.Resize(Page::kCapacity);
    page.Insert(slot);
  }

  bool Move(uint64_t key, uint64_t position) {
    if (!Find(kAt, key)) return false;
    Page& page = pages[PageFor(key)];
    page.Unshare();
    page.LowerBound(key)->position = position;
    return true;
  }

  bool Erase(uint64_t key, Slot& erased) {
    size_t index = PageFor(key);
    if (index == pages.size()) return false;
    Page& page = pages[index];
    const Slot* slot = page.LowerBound(key);
    if (slot->key != key) return false;
    erased = *slot;
    if (page.Count() > 1) {
      page.Erase(slot - page.begin());
    } else {
      pages.erase(pages.begin() + index);
    }
    return true;
  }

  std::vector<Page> pages;

 private:
  static bool HasRoom(const Page& page) { return page.to < Page::kCapacity || page.Count() <= Page::kCapacity / 2; }

  // The first page that ends at or after the key. A queue is mostly used at its two ends.
  size_t PageFor(uint64_t key) const {
    if (pages.empty() || key <= pages.front().last) return 0;
    if (key > pages.back().last) return pages.size();
    auto below = [](const Page& page, uint64_t sought) { return page.last < sought; };
    return std::lower_bound(pages.begin(), pages.end(), key, below) - pages.begin();
  }

  void Split(size_t index) {
    constexpr uint32_t kHalf = Page::kCapacity / 2;
    Page upper;
    upper.Assign(pages[index].begin() + kHalf, kHalf, Page::kCapacity);
    upper.Measure();
    pages[index].to -= kHalf;
    pages[index].Measure();
    pages.insert(pages.begin() + index + 1, std::move(upper));
  }
};

}  // namespace store

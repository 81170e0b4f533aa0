// An index saved to a file, so that opening need not read the log before it.
#pragma once

#include "index.h"
#include "os.h"

namespace store::checkpoint {

struct Header {
  uint64_t version, epoch, start, applied, pages, rows;
};

struct PageHeader {
  uint32_t queue;
  uint16_t state, count;
};

struct RowHeader {
  uint64_t version, position, owner;
  uint32_t nameLength, valueLength;
};

// `epoch` is that of the segment in which the index ends.
inline void Save(const Index& index, uint64_t epoch, const os::Disk& disk, const os::File& file) {
  std::string buffer;
  uint64_t written = 0;
  uint32_t sum = 0;
  auto flush = [&] {
    sum = Checksum(buffer.data(), buffer.size(), sum);
    disk.Write(file, buffer.data(), buffer.size(), written);
    written += buffer.size();
    buffer.clear();
  };
  auto add = [&](const void* data, size_t length) {
    buffer.append(static_cast<const char*>(data), length);
    if (buffer.size() >= 1 << 20) flush();
  };

  Header header = {kFormatVersion, epoch, index.start, index.applied, 0, index.rows.size()};
  for (auto& [id, queue] : index.queues) {
    for (const Slots& slots : queue.states) header.pages += slots.pages.size();
  }
  add(&header, sizeof header);
  for (auto& [id, queue] : index.queues) {
    for (uint16_t state = kFree; state < kStateCount; state++) {
      for (const Page& page : queue.states[state].pages) {
        PageHeader pageHeader = {id, state, static_cast<uint16_t>(page.Count())};
        add(&pageHeader, sizeof pageHeader);
        add(page.begin(), page.Count() * sizeof(Slot));
      }
    }
  }
  for (auto& [name, row] : index.rows) {
    RowHeader rowHeader = {row.version, row.position, row.owner, uint32_t(name.size()), uint32_t(row.value.size())};
    add(&rowHeader, sizeof rowHeader);
    add(name.data(), name.size());
    add(row.value.data(), row.value.size());
  }
  flush();
  disk.Write(file, &sum, sizeof sum, written);
}

// Returns false, leaving `index` unfit for use, unless the file is whole and the log `continues` where it ends.
template <class Continues>
bool Load(const os::File& file, Index& index, Continues continues) {
  os::Mapping mapping(file, file.Size());
  uint64_t offset = 0;
  auto next = [&](uint64_t length) -> const char* {
    if (length > mapping.size - offset) return nullptr;
    offset += length;
    return reinterpret_cast<const char*>(mapping.data) + offset - length;
  };
  auto read = [&](auto& value) {
    const char* bytes = next(sizeof value);
    return bytes && memcpy(&value, bytes, sizeof value);
  };

  Header header;
  if (!read(header) || header.version != kFormatVersion || !continues(header.applied, header.epoch)) return false;
  uint32_t sum;
  memcpy(&sum, mapping.data + mapping.size - sizeof sum, sizeof sum);
  if (sum != Checksum(mapping.data, mapping.size - sizeof sum)) return false;

  index.start = header.start;
  index.applied = header.applied;
  for (PageHeader saved; header.pages > 0; header.pages--) {
    if (!read(saved) || saved.state >= kStateCount || saved.count == 0 || saved.count > Page::kCapacity) return false;
    const char* slots = next(saved.count * sizeof(Slot));
    if (!slots) return false;
    Queue& queue = index.queues[saved.queue];
    Page& page = queue.states[saved.state].pages.emplace_back();
    page.Assign(slots, saved.count, saved.count);
    page.Measure();
    for (const Slot& slot : page) index.Count(queue, slot, 1);
  }
  for (RowHeader saved; header.rows > 0; header.rows--) {
    const char* text = read(saved) ? next(uint64_t{saved.nameLength} + saved.valueLength) : nullptr;
    if (!text) return false;
    std::string value(text + saved.nameLength, saved.valueLength);
    index.AddRow({text, saved.nameLength}, {std::move(value), saved.version, saved.position, uint32_t(saved.owner)});
  }
  return !mapping.Faulted();
}

}  // namespace store::checkpoint

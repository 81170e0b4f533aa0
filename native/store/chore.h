// The slow work on files, which needs no lock and can run on another thread: sync, retire, checkpoint.
#pragma once

#include "checkpoint.h"
#include "control.h"

namespace store {

struct Chore {
  std::shared_ptr<Control> control;
  // The segments that are not yet synced, the newest one's base and epoch, and the position to reach.
  std::vector<std::shared_ptr<os::File>> files;
  uint64_t head, epoch, target;
  std::vector<std::string> retired;
  std::unique_ptr<Index> toSave;

  void Run() {
    control->CheckPlace();
    Sync();
    // Segments must vanish in order, so what others have removed is made durable first.
    if (!retired.empty()) control->disk.SyncFolder(control->folder);
    for (const std::string& path : retired) Retire(path);
    if (toSave) SaveCheckpoint();
  }

  // Syncs whether or not anything seems to need it.
  void SyncFiles(bool withFolder) const {
    try {
      for (auto& file : files) control->disk.Sync(*file);
      if (withFolder) control->disk.SyncFolder(control->folder);
    } catch (const os::Error&) {
      control->shared->failures = std::max(control->shared->failures, control->shared->failuresRepaired) + 1;
      throw;
    }
  }

 private:
  // One process syncs for all who wait. `syncing` is odd meanwhile; one that stalls or dies is soon overtaken.
  void Sync() const {
    constexpr double kStalledMs = 50;
    Shared& shared = *control->shared;
    std::lock_guard<std::mutex> alone(control->syncMutex);
    while (shared.synced < target) {
      uint32_t seen = shared.syncing;
      if ((seen & 1) && os::Sleep(shared.syncing, seen, kStalledMs)) continue;
      uint32_t mine = (seen + 1) | 1;
      if (!shared.syncing.compare_exchange_strong(seen, mine)) continue;
      auto handOver = [&] {
        shared.syncing.compare_exchange_strong(mine, mine + 1);
        os::Wake(shared.syncing);
      };
      try {
        if (shared.synced < target) SyncForAll();
      } catch (...) {
        handOver();
        throw;
      }
      return handOver();
    }
  }

  void SyncForAll() const {
    Shared& shared = *control->shared;
    double failures = shared.failuresRepaired;
    double tail = shared.tail;
    double reach = shared.head == head ? std::max<double>(tail, target) : target;
    // After a failure the kernel takes the lost pages for written, so a later success proves nothing.
    if (shared.failures == failures) SyncFiles(shared.synced <= head);
    if (shared.failures != failures) throw os::Error{EIO, "sync", files.front()->path};
    control->AdvanceSynced(reach);
  }

  // Emptying the file frees its room though sleeping processes still map it. A snapshot keeps it.
  void Retire(const std::string& path) const {
    std::optional<os::File> file;
    try {
      file.emplace(path, O_RDWR);
    } catch (const os::Error& error) {
      if (error.code != ENOENT) throw;
    }
    control->disk.Remove(path);
    control->disk.SyncFolder(control->folder);
    if (file && !control->Pinned()) control->disk.Empty(*file);
  }

  // It is not synced: a torn one fails its checksum and is passed over.
  void SaveCheckpoint() const {
    std::lock_guard<std::mutex> alone(control->checkpointMutex);
    std::string path = control->folder.path + "/checkpoint";
    std::string draft = path + "." + std::to_string(control->owner);
    try {
      checkpoint::Save(*toSave, epoch, control->disk, os::File(draft, O_WRONLY | O_CREAT | O_TRUNC));
      control->disk.Rename(draft, path);
    } catch (const os::Error&) {
      control->disk.Remove(draft);
    }
  }
};

}  // namespace store

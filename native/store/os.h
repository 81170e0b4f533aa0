// Every operating-system call that the store makes.
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstring>
#include <functional>
#include <mutex>
#include <string>

namespace os {

struct Error {
  int code;
  const char* call;
  std::string path;
};

template <class Call>
auto Retrying(const char* name, const std::string& path, Call call) {
  for (;;) {
    auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw Error{errno, name, path};
  }
}

class File {
 public:
  File(std::string name, int flags)
      : path(std::move(name)),
        fd(Retrying("open", path, [&] { return open(path.c_str(), flags | O_CLOEXEC, 0600); })) {}
  File(const File&) = delete;
  ~File() { close(fd); }

  uint64_t Size() const {
    struct stat status;
    Retrying("stat", path, [&] { return fstat(fd, &status); });
    return status.st_size;
  }

  bool StillAtPath() const {
    struct stat opened, named;
    if (fstat(fd, &opened) != 0 || stat(path.c_str(), &named) != 0) return false;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
  }

  // Byte locks belong to this open file, not to a process id, so they tell threads and containers apart.
  bool TryLock(off_t byte, short type = F_WRLCK) const {
    struct flock range = {type, SEEK_SET, byte, 1, 0};
    if (fcntl(fd, F_OFD_SETLK, &range) == 0) return true;
    if (errno == EAGAIN || errno == EACCES) return false;
    throw Error{errno, "lock", path};
  }

  // A length of 0 means all bytes from there on.
  bool LockedByOthers(off_t byte, off_t length) const {
    struct flock range = {F_WRLCK, SEEK_SET, byte, length, 0};
    Retrying("lock", path, [&] { return fcntl(fd, F_OFD_GETLK, &range); });
    return range.l_type != F_UNLCK;
  }

  void Unlock(off_t byte, off_t length) const {
    struct flock range = {F_UNLCK, SEEK_SET, byte, length, 0};
    fcntl(fd, F_OFD_SETLK, &range);
  }

  bool TryLockWhole(int operation) const { return flock(fd, operation | LOCK_NB) == 0; }

  // Asks Btrfs to write this empty file, or this folder's new files, in place, so that allocated room is really there.
  // Others refuse.
  void AvoidCopyOnWrite() const {
    constexpr int kNoCopyOnWrite = 0x00800000;
    int flags = 0;
    if (ioctl(fd, _IOR('f', 1, long), &flags) != 0 || (flags & kNoCopyOnWrite)) return;
    flags |= kNoCopyOnWrite;
    ioctl(fd, _IOW('f', 2, long), &flags);
  }

  const std::string path;
  const int fd;
};

// Every change to a file goes through here, where a test can watch it or make it fail.
struct Disk {
  std::function<int(const char* call, const std::string& path)> intercept;

  template <class Call>
  auto Change(const char* name, const std::string& path, Call call) const {
    if (int code = intercept ? intercept(name, path) : 0) throw Error{code, name, path};
    return Retrying(name, path, call);
  }

  void Write(const File& file, const void* data, uint64_t length, uint64_t offset) const {
    for (uint64_t done = 0; done < length;) {
      const char* rest = static_cast<const char*>(data) + done;
      done += Change("write", file.path, [&] { return pwrite(file.fd, rest, length - done, offset + done); });
    }
  }

  void Allocate(const File& file, uint64_t size) const {
    Change("allocate", file.path, [&] { return (errno = posix_fallocate(file.fd, 0, size)) ? -1 : 0; });
  }

  void Sync(const File& file) const {
    Change("sync", file.path, [&] { return fdatasync(file.fd); });
  }

  void SyncFolder(const File& folder) const {
    Change("syncFolder", folder.path, [&] { return fsync(folder.fd); });
  }

  void Empty(const File& file) const {
    Change("truncate", file.path, [&] { return ftruncate(file.fd, 0); });
  }

  void Remove(const std::string& path) const {
    Change("remove", path, [&] { return unlink(path.c_str()) == 0 || errno == ENOENT ? 0 : -1; });
  }

  void Rename(const std::string& from, const std::string& to) const {
    Change("rename", from, [&] { return rename(from.c_str(), to.c_str()); });
  }
};

// A shared mapping that never raises SIGBUS. When the file is cut short, unreadable or out of room, the whole mapping
// turns into private zeros, which fail every checksum, and Faulted() says so.
class Mapping {
 public:
  Mapping(const File& file, uint64_t length) : size(length) {
    static std::once_flag installed;
    std::call_once(installed, InstallHandler);
    if (size == 0) return;
    void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd, 0);
    if (address == MAP_FAILED) throw Error{errno, "map", file.path};
    data = static_cast<uint8_t*>(address);
    for (Range& range : ranges_) {
      if (range.taken || range.taken.exchange(true)) continue;
      range_ = &range;
      range.faulted = false;
      range.size = size;
      range.start = data;
      return;
    }
    munmap(data, size);
    throw Error{ENOMEM, "map", file.path};
  }
  Mapping(const Mapping&) = delete;

  ~Mapping() {
    if (!range_) return;
    range_->start = nullptr;
    range_->taken = false;
    munmap(data, size);
  }

  bool Faulted() const {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return range_ && range_->faulted;
  }

  // A page at a time: a full Btrfs cleans one page to make the next writable, so a store across two never ends.
  void Write(uint64_t offset, const uint8_t* bytes, uint64_t length) const {
    constexpr uint64_t kPage = 4096;
    for (uint64_t done = 0, piece; done < length; done += piece) {
      piece = std::min(length - done, kPage - (offset + done) % kPage);
      // Keeps the compiler from turning a copy of known bound into a slow string instruction.
      asm("" : "+r"(piece));
      memcpy(data + offset + done, bytes + done, piece);
    }
  }

  // Takes the pages out of this process's resident set. They stay in the page cache.
  void Evict() const { madvise(data, size, MADV_DONTNEED); }

  uint8_t* data = nullptr;
  const uint64_t size;

 private:
  struct Range {
    std::atomic<uint8_t*> start;
    std::atomic<uint64_t> size;
    std::atomic<bool> taken, faulted;
  };

  static void InstallHandler() {
    struct sigaction action = {};
    action.sa_sigaction = OnBusError;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGBUS, &action, &previous_);
  }

  static void OnBusError(int signal, siginfo_t* info, void* context) {
    auto* address = static_cast<uint8_t*>(info->si_addr);
    for (Range& range : ranges_) {
      uint8_t* start = range.start;
      if (!start || address < start || address >= start + range.size || start != range.start) continue;
      range.faulted = true;
      int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
      if (mmap(start, range.size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED) return;
    }
    if (previous_.sa_flags & SA_SIGINFO) return previous_.sa_sigaction(signal, info, context);
    sigaction(SIGBUS, &previous_, nullptr);
    raise(SIGBUS);
  }

  static inline Range ranges_[65536];
  static inline struct sigaction previous_;
  Range* range_ = nullptr;
};

using Word = std::atomic<uint32_t>;

// Sleeps while the word holds `expected`. Returns false if the time ran out.
inline bool Sleep(Word& word, uint32_t expected, double ms) {
  // The deadline is absolute, so that a stream of signals, as from a profiler, cannot put it off.
  timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  int64_t ns = deadline.tv_nsec + static_cast<int64_t>(ms * 1e6);
  deadline.tv_sec += ns / 1000000000;
  deadline.tv_nsec = ns % 1000000000;
  while (syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, expected, &deadline, nullptr, FUTEX_BITSET_MATCH_ANY) != 0) {
    if (errno != EINTR) return errno != ETIMEDOUT;
  }
  return true;
}

inline void Wake(Word& word, int count = INT_MAX) { syscall(SYS_futex, &word, FUTEX_WAKE, count, nullptr, nullptr, 0); }

inline void Relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

inline void Pause(int microseconds) { usleep(microseconds); }

}  // namespace os

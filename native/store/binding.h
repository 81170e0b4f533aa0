// The engine as JavaScript sees it. typings/addon.d.ts describes each member.
#pragma once

#include "background.h"
#include "engine.h"

namespace store {

using Arguments = const Napi::CallbackInfo&;

// Lives until JavaScript drops the engine or its thread ends. Either counts as closing.
struct Handle {
  Results results = {};
  std::optional<Engine> engine;
  std::shared_ptr<Chores> chores = std::make_shared<Chores>();
  std::shared_ptr<Watcher> watcher;

  ~Handle() { Close(); }

  void Close() {
    if (!engine) return;
    if (watcher) watcher->Stop();
    chores->Cancel();
    engine->control->Leave();
    engine.reset();
    results.applied = -1;
  }
};

inline double Number(Arguments info, size_t index) { return info[index].As<Napi::Number>().DoubleValue(); }
inline uint32_t Integer(Arguments info, size_t index) { return info[index].As<Napi::Number>().Uint32Value(); }
inline uint64_t Whole(Arguments info, size_t index) { return std::min(std::max(0.0, Number(info, index)), 0x1p53); }
inline std::string Text(Arguments info, size_t index) { return info[index].As<Napi::String>(); }

// A Uint8Array from an offset on. It is looked up in every call, since its memory can be transferred away.
inline Bytes BytesFrom(Arguments info, size_t index, uint64_t offset) {
  void* data;
  size_t length;
  napi_status status = napi_get_typedarray_info(info.Env(), info[index], nullptr, &length, &data, nullptr, nullptr);
  if (status != napi_ok) throw Napi::Error::New(info.Env());
  return offset < length ? Bytes{static_cast<uint8_t*>(data) + offset, length - offset} : Bytes{nullptr, 0};
}

inline Napi::Value Numbers(Napi::Env env, const std::vector<double>& values) {
  auto array = Napi::Array::New(env, values.size());
  for (uint32_t at = 0; at < values.size(); at++) array[at] = values[at];
  return array;
}

template <class Owner>
Napi::ArrayBuffer Expose(Napi::Env env, void* data, size_t size, std::shared_ptr<Owner> owner) {
  auto release = [](Napi::Env, void*, std::shared_ptr<Owner>* held) { delete held; };
  return Napi::ArrayBuffer::New(env, data, size, release, new std::shared_ptr<Owner>(std::move(owner)));
}

struct Binder {
  Napi::Object object;
  std::shared_ptr<Handle> handle;

  template <class Method>
  void operator()(const char* name, Method method) {
    auto call = [handle = handle, method](Arguments info) -> Napi::Value {
      if (!handle->engine) throw ToJavaScript(info.Env(), {EBADF, "use", ""});
      try {
        if constexpr (std::is_void_v<decltype(method(*handle->engine, info))>) {
          method(*handle->engine, info);
          return info.Env().Undefined();
        } else {
          return Napi::Value::From(info.Env(), method(*handle->engine, info));
        }
      } catch (const os::Error& error) {
        throw ToJavaScript(info.Env(), error);
      } catch (const std::bad_alloc&) {
        // The index may be half changed, so it is loaded anew.
        handle->engine->log = {};
        handle->engine->index = {};
        handle->engine->Report();
        throw ToJavaScript(info.Env(), {ENOMEM, "index", handle->engine->control->folder.path});
      }
    };
    object.Set(name, Napi::Function::New(object.Env(), call, name));
  }
};

inline void BindEntries(Binder& bind) {
  bind("catchUp", [](Engine& engine, Arguments) -> int { return engine.CatchUp(); });
  bind("peek", [](Engine& engine, Arguments info) -> int {
    return engine.Peek(Integer(info, 0), Seek(Integer(info, 1)), Whole(info, 2), State(Integer(info, 3)),
                       BytesFrom(info, 4, Integer(info, 5)));
  });
  bind("take", [](Engine& engine, Arguments info) -> int {
    return engine.Take(Integer(info, 0), Seek(Integer(info, 1)), Whole(info, 2), TakeMode(Integer(info, 3)),
                       Number(info, 6), BytesFrom(info, 4, Integer(info, 5)));
  });
  bind("commit", [](Engine& engine, Arguments info) -> int {
    Bytes stage = BytesFrom(info, 0, 0);
    uint64_t size = Whole(info, 1), limits = Integer(info, 2);
    if (size + limits * sizeof(double) > stage.size) throw Napi::RangeError::New(info.Env(), "The stage is too short");
    return engine.Commit({stage.data, size}, reinterpret_cast<double*>(stage.data + size), limits, Number(info, 3),
                         info[4].As<Napi::Boolean>());
  });
  bind("due", [](Engine& engine, Arguments info) {
    std::vector<double> found = engine.index.Due(Number(info, 0), Whole(info, 1));
    engine.Report();
    return Numbers(info.Env(), found);
  });
  bind("usage", [](Engine& engine, Arguments info) {
    auto queue = engine.index.queues.find(Integer(info, 0));
    Usage usage = queue == engine.index.queues.end() ? Usage{} : queue->second.usage;
    if (Integer(info, 0) == 0) usage = engine.index.usage;
    engine.results.length = usage.bytes;
    return usage.count;
  });
  bind("queues", [](Engine& engine, Arguments info) {
    std::vector<double> found;
    for (auto& [id, queue] : engine.index.queues) {
      if (queue.usage.count) found.push_back(id);
    }
    return Numbers(info.Env(), found);
  });
  bind("arrivals", [](Engine& engine, Arguments info) {
    std::vector<double> found;
    for (const Shared::Tally& tally : engine.control->shared->tallies) {
      if (tally.queue) found.insert(found.end(), {double(tally.queue), double(tally.count)});
    }
    return Numbers(info.Env(), found);
  });
  bind("rows", [](Engine& engine, Arguments info) {
    auto found = Napi::Array::New(info.Env());
    std::string prefix = Text(info, 0);
    bool exact = info[1].As<Napi::Boolean>();
    uint32_t at = 0;
    for (auto each = engine.index.rows.lower_bound(prefix); each != engine.index.rows.end(); ++each) {
      auto& [name, row] = *each;
      if (name.compare(0, exact ? name.npos : prefix.size(), prefix) != 0) break;
      if (engine.Dead(row.owner)) continue;
      found[at++] = name.substr(name.find('\0') + 1);
      found[at++] = row.value;
      found[at++] = double(row.version);
      found[at++] = row.owner != 0 && row.owner != engine.control->owner;
    }
    return found;
  });
}

inline void BindOwners(Binder& bind) {
  bind("join", [](Engine& engine, Arguments) {
    Shared::Number& next = engine.control->shared->nextOwner;
    for (auto [owner, count] : engine.index.holdings) next = std::max<double>(next, owner + 1);
    engine.control->Join([&](uint32_t owner) { return engine.index.holdings.count(owner); });
  });
  // The lock is given back here, since JavaScript that is terminated or out of stack runs no `finally`.
  bind("locked", [](Engine& engine, Arguments info) {
    std::shared_ptr<Control> control = engine.control;
    Locked locked(*control);
    control->CheckMapping();
    control->CheckPlace();
    napi_value result = nullptr;
    napi_call_function(info.Env(), info.This(), info[0], 0, nullptr, &result);
    return Napi::Value(info.Env(), result);
  });
  bind("controlFaulted", [](Engine& engine, Arguments) { return engine.control->mapping->Faulted(); });
  bind("hasOrphans", [](Engine& engine, Arguments) { return !engine.DeadHolders().empty(); });
  bind("orphanEntries", [](Engine& engine, Arguments info) {
    auto dead = engine.DeadHolders();
    std::vector<double> found;
    uint64_t limit = Whole(info, 0);
    auto visit = [&](uint32_t queue, const Slot& slot) {
      if (dead.count(slot.owner)) found.insert(found.end(), {double(queue), double(slot.key)});
      return found.size() < 2 * limit;
    };
    engine.index.Sweep(
        kClaimedPeekable, kClaimed, [](const Page&) { return true; }, visit);
    return Numbers(info.Env(), found);
  });
  bind("orphanRows", [](Engine& engine, Arguments info) {
    auto dead = engine.DeadHolders();
    auto found = Napi::Array::New(info.Env());
    for (auto& [name, row] : engine.index.rows) {
      if (row.owner && dead.count(row.owner)) found[found.Length()] = name;
    }
    return found;
  });
  bind("wait", [](Engine& engine, Arguments info) {
    engine.control->Wait(Integer(info, 0), Integer(info, 1), Number(info, 2));
  });
  bind("freeAbandonedLock", [](Engine& engine, Arguments) { engine.control->FreeAbandonedLock(); });
  bind("watch", [&handle = *bind.handle](Engine& engine, Arguments info) {
    if (!handle.watcher) handle.watcher = Watcher::Start(info[0].As<Napi::Function>(), engine.control);
  });
  bind("pin", [](Engine& engine, Arguments) { engine.control->Pin(); });
  bind("freeze", [](Engine& engine, Arguments) { engine.frozen = engine.DeadHolders(); });
  bind("close", [&handle = *bind.handle](Engine&, Arguments) { handle.Close(); });
}

inline void BindLog(Binder& bind) {
  bind("reset", [](Engine& engine, Arguments info) {
    engine.log = {};
    engine.index = {};
    engine.index.applied = Whole(info, 0);
    engine.Report();
  });
  bind("attach", [](Engine& engine, Arguments info) {
    if (!engine.log.segments.empty()) engine.log.segments.back().mapping->Evict();
    engine.log.Attach(Text(info, 0), Whole(info, 1), Whole(info, 2));
    engine.log.Release(engine.index.start, engine.control->shared->synced);
    return engine.log.segments.back().mapping->size;
  });
  bind("detachFrom", [](Engine& engine, Arguments info) {
    auto& segments = engine.log.segments;
    while (!segments.empty() && segments.back().base >= Whole(info, 0)) segments.pop_back();
    if (segments.empty()) return;
    Segment& head = segments.back();
    head.limit = head.base + head.mapping->size;
    if (!head.file) head.file = std::make_shared<os::File>(Text(info, 1), O_RDWR);
  });
  bind("loadCheckpoint", [](Engine& engine, Arguments info) {
    auto continues = [&](uint64_t position, uint64_t epoch) {
      const Segment* segment = engine.log.SegmentOf(position - 1);
      return segment && segment->epoch == epoch;
    };
    Index loaded;
    if (checkpoint::Load(os::File(Text(info, 0), O_RDWR), loaded, continues)) engine.index = std::move(loaded);
    engine.Report();
  });
  bind("faulted", [](Engine& engine, Arguments) { return engine.log.Faulted(); });
  bind("logStart", [](Engine& engine, Arguments) { return engine.index.start; });
  bind("liveBytes", [](Engine& engine, Arguments) { return engine.index.liveBytes; });
  bind("rowCount", [](Engine& engine, Arguments) { return engine.index.rows.size(); });
  bind("walk", [](Engine& engine, Arguments info) {
    Walked walked = engine.log.Walk(Whole(info, 0), Whole(info, 1));
    return Numbers(info.Env(), {double(walked.end), double(walked.stop), double(walked.synced)});
  });
  bind("nextFrame", [](Engine& engine, Arguments info) { return engine.log.NextFrame(Whole(info, 0)); });
  bind("writtenEnd", [](Engine& engine, Arguments info) {
    return engine.log.segments.empty() ? 0 : Log::WrittenEnd(engine.log.segments.back(), Whole(info, 0));
  });
  bind("filler", [](Engine&, Arguments info) {
    Frame frame = {0, 0, uint32_t(Whole(info, 2) - sizeof frame), kSkip, kLast, 0, 0, 0, 0, 0, 0};
    frame.headerSum = frame.HeaderSum(Whole(info, 0), Whole(info, 1));
    return Napi::Buffer<uint8_t>::Copy(info.Env(), reinterpret_cast<uint8_t*>(&frame), sizeof frame);
  });
  bind("relocate",
       [](Engine& engine, Arguments info) -> int { return engine.Relocate(Whole(info, 0), Whole(info, 1)); });
  bind("appendStart", [](Engine& engine, Arguments info) -> int { return engine.AppendStart(Whole(info, 0)); });
  bind("allocate", [](Engine& engine, Arguments info) {
    engine.control->disk.Allocate(os::File(Text(info, 0), O_RDWR | O_CREAT), Whole(info, 1));
  });
}

inline void BindChores(Binder& bind) {
  bind("sync", [](Engine& engine, Arguments) { engine.PlanSync().Run(); });
  bind("syncRepaired", [](Engine& engine, Arguments) {
    std::lock_guard<std::mutex> alone(engine.control->syncMutex);
    engine.PlanSync().SyncFiles(true);
    engine.control->AdvanceSynced(engine.index.applied);
  });
  bind("chore", [chores = bind.handle->chores](Engine& engine, Arguments info) {
    Chore chore = engine.PlanSync();
    auto retired = info[0].As<Napi::Array>();
    for (uint32_t at = 0; at < retired.Length(); at++) chore.retired.push_back(retired.Get(at).As<Napi::String>());
    if (info[1].As<Napi::Boolean>()) chore.toSave = std::make_unique<Index>(engine.index);
    if (!info[2].IsFunction()) return chore.Run();
    (new ChoreWorker(info[2].As<Napi::Function>(), std::move(chore), chores))->Queue();
  });
  bind("pendingChores", [chores = bind.handle->chores](Engine&, Arguments) { return chores->pending.load(); });
}

inline Napi::Value OpenEngine(Arguments info) {
  Napi::Env env = info.Env();
  os::Disk disk;
  if (info[2].IsFunction()) {
    auto intercept = std::make_shared<Napi::FunctionReference>(Napi::Persistent(info[2].As<Napi::Function>()));
    disk.intercept = [intercept](const char* call, const std::string& path) {
      Napi::Env env = intercept->Env();
      return intercept->Call({Napi::String::New(env, call), Napi::String::New(env, path)}).ToNumber().Int32Value();
    };
  }
  Binder bind = {Napi::Object::New(env), std::make_shared<Handle>()};
  std::shared_ptr<Control> control;
  try {
    control = std::make_shared<Control>(Text(info, 0), std::move(disk), Number(info, 1));
  } catch (const os::Error& error) {
    throw ToJavaScript(env, error);
  }
  bind.handle->engine.emplace(control, bind.handle->results);
  bind.object.Set("first", control->first);
  bind.object.Set("shared", Expose(env, control->shared, sizeof(Shared), control->mapping));
  bind.object.Set("results", Expose(env, &bind.handle->results, sizeof(Results), bind.handle));
  BindEntries(bind);
  BindOwners(bind);
  BindLog(bind);
  BindChores(bind);
  return bind.object;
}

}  // namespace store

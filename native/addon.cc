// The addon's one translation unit: both build systems name only this file, and it includes the rest.
#include <napi.h>

#include "crypto.h"
#include "store/binding.h"

namespace {

// Runs once for each thread that loads the addon.
Napi::Object Init(Napi::Env env, Napi::Object exports) {
  exports.Set("openEngine", Napi::Function::New(env, store::OpenEngine));
  crypto::Export(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(mqoa, Init)

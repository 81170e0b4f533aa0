// Signature verification, singly or across cores, on the OpenSSL inside Node.
#pragma once
#include <napi.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace crypto {

template <auto Free>
struct Deleter {
  template <typename T>
  void operator()(T* object) const {
    Free(object);
  }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Deleter<Free>>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using KeyContext = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

struct Bytes {
  explicit Bytes(Napi::Value value) {
    NAPI_THROW_IF_FAILED_VOID(value.Env(), napi_get_typedarray_info(value.Env(), value, nullptr, &size,
                                                                    reinterpret_cast<void**>(&data), nullptr, nullptr));
  }
  unsigned char* data = nullptr;
  size_t size = 0;
};

// Looking up an algorithm or parsing a key costs more than the verification, so both are done once.
inline const EVP_MD* Hash(bool sha512) {
  static const EVP_MD* const hashes[] = {EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                         EVP_MD_fetch(nullptr, "SHA512", nullptr)};
  return hashes[sha512];
}

// Null if the key is unusable.
inline std::shared_ptr<EVP_PKEY_CTX> Verifier(Bytes publicKey, bool sha512) {
  constexpr size_t kMaxKeys = 1024;
  thread_local std::unordered_map<std::string, std::shared_ptr<EVP_PKEY_CTX>> caches[2];
  auto& cache = caches[sha512];
  std::string name(publicKey.data, publicKey.data + publicKey.size);
  if (auto found = cache.find(name); found != cache.end()) return found->second;

  const unsigned char* cursor = publicKey.data;
  Key key(publicKey.size ? d2i_PUBKEY(nullptr, &cursor, publicKey.size) : nullptr);
  KeyContext context(key ? EVP_PKEY_CTX_new(key.get(), nullptr) : nullptr);
  if (!context || EVP_PKEY_verify_init(context.get()) <= 0 ||
      EVP_PKEY_CTX_set_signature_md(context.get(), Hash(sha512)) <= 0) {
    ERR_clear_error();
    return nullptr;
  }
  if (cache.size() >= kMaxKeys) cache.erase(cache.begin());
  return cache[name] = std::move(context);
}

struct Check {
  static constexpr uint32_t kFields = 5;

  template <typename Values>
  Check(const Values& values, uint32_t at)
      : sha512(Napi::Value(values[at + 1]).ToBoolean()),
        verifier(Verifier(Bytes(values[at]), sha512)),
        head(values[at + 2]),
        body(values[at + 3]),
        signature(values[at + 4]) {}

  bool Passes(EVP_PKEY_CTX* context) const {
    thread_local Owned<EVP_MD_CTX, EVP_MD_CTX_free> hash(EVP_MD_CTX_new());
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    bool valid = context && hash && signature.size && EVP_DigestInit_ex(hash.get(), Hash(sha512), nullptr) &&
                 EVP_DigestUpdate(hash.get(), head.data, head.size) &&
                 EVP_DigestUpdate(hash.get(), body.data, body.size) && EVP_DigestFinal_ex(hash.get(), digest, &size) &&
                 EVP_PKEY_verify(context, signature.data, signature.size, digest, size) == 1;
    // Node would blame its own next call for an error left here.
    if (!valid) ERR_clear_error();
    return valid;
  }

  bool sha512;
  std::shared_ptr<EVP_PKEY_CTX> verifier;
  Bytes head, body, signature;
};

inline Napi::Value VerifySignature(const Napi::CallbackInfo& info) {
  Check check(info, 0);
  return Napi::Boolean::New(info.Env(), check.Passes(check.verifier.get()));
}

inline Napi::Value VerifySignatures(const Napi::CallbackInfo& info) {
  // Starting a thread costs about as much as two verifications.
  constexpr size_t kChecksPerThread = 8;
  const auto fields = info[0].As<Napi::Array>();
  std::vector<Check> checks;
  for (uint32_t at = 0, end = fields.Length(); at < end; at += Check::kFields) checks.emplace_back(fields, at);
  auto results = Napi::Uint8Array::New(info.Env(), checks.size());

  std::atomic<size_t> next = 0;
  auto work = [&checks, &next, passed = results.Data()] {
    // A context serves one thread at a time, so each thread works on copies.
    std::unordered_map<EVP_PKEY_CTX*, KeyContext> copies;
    for (size_t index; (index = next++) < checks.size();) {
      EVP_PKEY_CTX* original = checks[index].verifier.get();
      KeyContext& copy = copies[original];
      if (original && !copy) copy.reset(EVP_PKEY_CTX_dup(original));
      passed[index] = checks[index].Passes(copy.get());
    }
  };
  const size_t threads = std::min<size_t>(info[1].ToNumber().Uint32Value(), checks.size() / kChecksPerThread);
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    // The threads that did start share the work.
  }
  work();
  for (auto& helper : helpers) helper.join();
  return results;
}

}  // namespace crypto

// The calls into Node's OpenSSL that node:crypto lacks, or makes too slowly for one call a message.
#pragma once
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/x509v3.h>

#include "verify.h"

namespace crypto {

constexpr size_t kKeyBytes = 32, kNonceBytes = 12, kTagBytes = 16;

// Arguments: the key, the clear bytes, and nonce + ciphertext + tag. The key schedule is kept between calls.
template <bool kEncrypt>
Napi::Value AesGcm(const Napi::CallbackInfo& info) {
  const Bytes key(info[0]), clear(info[1]), sealed(info[2]);
  if (key.size != kKeyBytes || sealed.size != kNonceBytes + clear.size + kTagBytes || sealed.size > INT_MAX) {
    throw Napi::RangeError::New(info.Env(), "AES-GCM was given buffers of the wrong sizes");
  }
  thread_local Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> owned(EVP_CIPHER_CTX_new());
  thread_local unsigned char lastKey[kKeyBytes];
  thread_local bool keyed = false;
  EVP_CIPHER_CTX* context = owned.get();
  const bool sameKey = keyed && CRYPTO_memcmp(lastKey, key.data, kKeyBytes) == 0;
  unsigned char* text = sealed.data + kNonceBytes;
  unsigned char* tag = text + clear.size;
  int written = 0;
  keyed = context &&
          EVP_CipherInit_ex(context, keyed ? nullptr : EVP_aes_256_gcm(), nullptr, sameKey ? nullptr : key.data,
                            sealed.data, kEncrypt) &&
          (clear.size == 0 || EVP_CipherUpdate(context, kEncrypt ? text : clear.data, &written,
                                               kEncrypt ? clear.data : text, clear.size)) &&
          (kEncrypt || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagBytes, tag)) &&
          EVP_CipherFinal_ex(context, tag, &written) &&
          (!kEncrypt || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag));
  std::copy_n(key.data, kKeyBytes, lastKey);
  if (!keyed) ERR_clear_error();
  return Napi::Boolean::New(info.Env(), keyed);
}

[[noreturn]] inline void ThrowOpenSslError(Napi::Env env) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw Napi::Error::New(env, reason ? reason : "OpenSSL gave no reason");
}

template <typename T, typename Encode>
Napi::Value Der(Napi::Env env, T* object, Encode encode) {
  if (!object) return env.Null();
  auto der = Napi::Buffer<unsigned char>::New(env, std::max(0, encode(object, nullptr)));
  unsigned char* cursor = der.Data();
  if (der.Length() == 0 || encode(object, &cursor) <= 0) ThrowOpenSslError(env);
  return der;
}

inline Napi::Value SelfSign(const Napi::CallbackInfo& info) {
  const Bytes privateKey(info[0]);
  const std::string commonName = info[1].As<Napi::String>();
  const unsigned char* cursor = privateKey.data;
  Key key(d2i_AutoPrivateKey(nullptr, &cursor, privateKey.size));
  Owned<BIGNUM, BN_free> serial(BN_new());
  Owned<X509_EXTENSION, X509_EXTENSION_free> usage(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_key_usage, "critical,digitalSignature"));
  Owned<X509, X509_free> owned(X509_new());
  X509* made = owned.get();
  if (!(key && serial && usage && made && X509_set_version(made, X509_VERSION_3) &&
        BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
        BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made)) &&
        X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_commonName, MBSTRING_UTF8,
                                   reinterpret_cast<const unsigned char*>(commonName.c_str()), -1, -1, 0) &&
        X509_set_issuer_name(made, X509_get_subject_name(made)) &&
        ASN1_TIME_set(X509_getm_notBefore(made), info[2].ToNumber().Int64Value()) &&
        ASN1_TIME_set(X509_getm_notAfter(made), info[3].ToNumber().Int64Value()) && X509_set_pubkey(made, key.get()) &&
        X509_add_ext(made, usage.get(), -1) && X509_sign(made, key.get(), EVP_sha256()))) {
    ThrowOpenSslError(info.Env());
  }
  return Der(info.Env(), made, i2d_X509);
}

// Older Windows and Java protect these files with RC2. It is enabled for this call alone, in a library context of its
// own.
class LegacyScope {
 public:
  ~LegacyScope() { OSSL_LIB_CTX_set0_default(outer_); }

 private:
  static OSSL_LIB_CTX* Library() {
    static OSSL_LIB_CTX* const library = [] {
      OSSL_LIB_CTX* made = OSSL_LIB_CTX_new();
      // Null would mean Node's own context.
      if (!made) return made;
      for (const char* name : {"default", "legacy"}) OSSL_PROVIDER_load(made, name);
      return made;
    }();
    return library;
  }
  OSSL_LIB_CTX* outer_ = OSSL_LIB_CTX_set0_default(Library());
};

inline Napi::Value ReadPkcs12(const Napi::CallbackInfo& info) {
  const Bytes file(info[0]);
  const std::string passphrase = info[1].As<Napi::String>();
  LegacyScope scope;
  const unsigned char* cursor = file.data;
  Owned<PKCS12, PKCS12_free> archive(file.size ? d2i_PKCS12(nullptr, &cursor, file.size) : nullptr);
  ERR_clear_error();
  if (!archive) return info.Env().Null();
  EVP_PKEY* key = nullptr;
  X509* certificate = nullptr;
  STACK_OF(X509)* others = nullptr;
  const bool parsed = PKCS12_parse(archive.get(), passphrase.c_str(), &key, &certificate, &others);
  // In a file with no key, every certificate is among the others.
  if (!certificate) certificate = sk_X509_shift(others);
  sk_X509_pop_free(others, X509_free);
  Key ownedKey(key);
  Owned<X509, X509_free> ownedCertificate(certificate);
  if (!parsed) ThrowOpenSslError(info.Env());
  Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> pkcs8(key ? EVP_PKEY2PKCS8(key) : nullptr);
  ERR_clear_error();
  auto result = Napi::Object::New(info.Env());
  result["privateKey"] = Der(info.Env(), pkcs8.get(), i2d_PKCS8_PRIV_KEY_INFO);
  result["certificate"] = Der(info.Env(), certificate, i2d_X509);
  return result;
}

inline void Export(Napi::Env env, Napi::Object exports) {
  exports["verifySignature"] = Napi::Function::New<VerifySignature>(env);
  exports["verifySignatures"] = Napi::Function::New<VerifySignatures>(env);
  exports["encryptGcm"] = Napi::Function::New<AesGcm<true>>(env);
  exports["decryptGcm"] = Napi::Function::New<AesGcm<false>>(env);
  exports["selfSign"] = Napi::Function::New<SelfSign>(env);
  exports["readPkcs12"] = Napi::Function::New<ReadPkcs12>(env);
}

}  // namespace crypto

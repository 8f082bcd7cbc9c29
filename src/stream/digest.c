#include "stream/digest.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/library.h"
#include "stream/crc32c.h"
#include "stream/pieces.h"

// clang-format off
#define CRYPTO_FUNCTIONS(F) \
    F(OPENSSL_init_crypto) F(ERR_set_mark) F(ERR_pop_to_mark) F(EVP_get_digestbyname) \
    F(EVP_MD_CTX_new) F(EVP_MD_CTX_free) F(EVP_DigestInit_ex) F(EVP_DigestUpdate) F(EVP_DigestFinal_ex)
#define XXHASH_FUNCTIONS(F) \
    F(XXH32_createState) F(XXH32_freeState) F(XXH32_reset) F(XXH32_update) F(XXH32_digest) \
    F(XXH64_createState) F(XXH64_freeState) F(XXH64_reset) F(XXH64_update) F(XXH64_digest) \
    F(XXH3_createState) F(XXH3_freeState) \
    F(XXH3_64bits_reset) F(XXH3_64bits_update) F(XXH3_64bits_digest) \
    F(XXH3_128bits_reset) F(XXH3_128bits_update) F(XXH3_128bits_digest)
// clang-format on
TN_LIBRARY(crypto, CRYPTO_FUNCTIONS)
TN_LIBRARY(xxhash, XXHASH_FUNCTIONS)

typedef enum { BY_ISAL, BY_OPENSSL, BY_XXH32, BY_XXH64, BY_XXH3_64, BY_XXH3_128 } method;

typedef struct {
    const char *name;
    size_t digits;
    const char *openssl_name;
    method by;
    bool is_of_blob; /* Git's header comes before the bytes */
} algorithm_row;

static const algorithm_row algorithms[] = {
    {.name = "crc32c", .digits = 8, .by = BY_ISAL},
    {.name = "md5", .digits = 32, .by = BY_OPENSSL, .openssl_name = "MD5"},
    {.name = "sha1", .digits = 40, .by = BY_OPENSSL, .openssl_name = "SHA1"},
    {.name = "git", .digits = 40, .by = BY_OPENSSL, .openssl_name = "SHA1", .is_of_blob = true},
    {.name = "sha224", .digits = 56, .by = BY_OPENSSL, .openssl_name = "SHA224"},
    {.name = "sha256", .digits = 64, .by = BY_OPENSSL, .openssl_name = "SHA256"},
    {.name = "sha384", .digits = 96, .by = BY_OPENSSL, .openssl_name = "SHA384"},
    {.name = "sha512", .digits = 128, .by = BY_OPENSSL, .openssl_name = "SHA512"},
    {.name = "sha3_224", .digits = 56, .by = BY_OPENSSL, .openssl_name = "SHA3-224"},
    {.name = "sha3_256", .digits = 64, .by = BY_OPENSSL, .openssl_name = "SHA3-256"},
    {.name = "sha3_384", .digits = 96, .by = BY_OPENSSL, .openssl_name = "SHA3-384"},
    {.name = "sha3_512", .digits = 128, .by = BY_OPENSSL, .openssl_name = "SHA3-512"},
    {.name = "blake2b", .digits = 128, .by = BY_OPENSSL, .openssl_name = "BLAKE2b512"},
    {.name = "blake2s", .digits = 64, .by = BY_OPENSSL, .openssl_name = "BLAKE2s256"},
    {.name = "xxh32", .digits = 8, .by = BY_XXH32},
    {.name = "xxh64", .digits = 16, .by = BY_XXH64},
    {.name = "xxh128", .digits = 32, .by = BY_XXH3_128},
    {.name = "xxh3_64", .digits = 16, .by = BY_XXH3_64},
    {.name = "xxh3_128", .digits = 32, .by = BY_XXH3_128},
};

/* One algorithm at work on one file. */
typedef struct sum {
    struct sum *next;
    const algorithm_row *algorithm;
    const crypto_functions *crypto;
    const xxhash_functions *xxhash;
    void *state; /* the library's */
    uint32_t crc;
    bool has_failed;
    char hex[2 * EVP_MAX_MD_SIZE + 1];
} sum;

struct tn_digests {
    uint64_t size;
    sum *sums;
    uint32_t unused_crc; /* the lone one, where there are no sums */
};

static const algorithm_row *find_algorithm(const char *digest)
{
    size_t length = strcspn(digest, ":");
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        if (!strncmp(algorithms[i].name, digest, length) && !algorithms[i].name[length])
            return &algorithms[i];
    }
    return NULL;
}

static const sum *find_sum(const tn_digests *digests, const algorithm_row *algorithm)
{
    const sum *s = digests->sums;
    while (s && s->algorithm != algorithm)
        s = s->next;
    return s;
}

static bool start_openssl(sum *s, tfdsname_error **error)
{
    const crypto_functions *crypto = s->crypto = load_crypto(error);
    if (!crypto)
        return false;
    /* A handler at exit would free what the host's threads may still use. The system's
     * configuration is for the system's OpenSSL, and may name modules that our copy can't load. */
    uint64_t options =
        OPENSSL_INIT_NO_ATEXIT | (*tn_carried.prefix ? OPENSSL_INIT_NO_LOAD_CONFIG : 0);
    if (!crypto->OPENSSL_init_crypto(options, NULL))
        return tn_fail(error, TFDSNAME_ERROR_IO, "OpenSSL's libcrypto does not start");
    /* The host may share this thread's queue of errors, and would take ours for its own. */
    crypto->ERR_set_mark();
    const EVP_MD *type = crypto->EVP_get_digestbyname(s->algorithm->openssl_name);
    s->state = crypto->EVP_MD_CTX_new();
    bool has_started = type && s->state && crypto->EVP_DigestInit_ex(s->state, type, NULL);
    crypto->ERR_pop_to_mark();
    if (has_started)
        return true;
    tn_fail(error, TFDSNAME_ERROR_IO, "OpenSSL's libcrypto refuses to compute %s",
            s->algorithm->openssl_name);
    return tn_hint(error, "see whether its configuration, such as FIPS mode, forbids that");
}

static bool start_xxhash(sum *s, tfdsname_error **error)
{
    const xxhash_functions *x = s->xxhash = load_xxhash(error);
    if (!x)
        return false;
    method by = s->algorithm->by;
    if (by == BY_XXH32 && (s->state = x->XXH32_createState()))
        x->XXH32_reset(s->state, 0);
    else if (by == BY_XXH64 && (s->state = x->XXH64_createState()))
        x->XXH64_reset(s->state, 0);
    else if (by == BY_XXH3_64 && (s->state = x->XXH3_createState()))
        x->XXH3_64bits_reset(s->state);
    else if (by == BY_XXH3_128 && (s->state = x->XXH3_createState()))
        x->XXH3_128bits_reset(s->state);
    return s->state || tn_fail_memory(error, s->algorithm->name);
}

static bool start(sum *s, tfdsname_error **error)
{
    s->crc = UINT32_MAX;
    return s->algorithm->by == BY_ISAL ||
           (s->algorithm->by == BY_OPENSSL ? start_openssl(s, error) : start_xxhash(s, error));
}

static void update(sum *s, const void *bytes, size_t length)
{
    switch (s->algorithm->by) {
    case BY_ISAL:
        s->crc = ~tn_crc32c(~s->crc, bytes, length);
        break;
    case BY_OPENSSL:
        s->has_failed |= !s->crypto->EVP_DigestUpdate(s->state, bytes, length);
        break;
    case BY_XXH32:
        s->xxhash->XXH32_update(s->state, bytes, length);
        break;
    case BY_XXH64:
        s->xxhash->XXH64_update(s->state, bytes, length);
        break;
    case BY_XXH3_64:
        s->xxhash->XXH3_64bits_update(s->state, bytes, length);
        break;
    case BY_XXH3_128:
        s->xxhash->XXH3_128bits_update(s->state, bytes, length);
        break;
    }
}

static void append_hex(sum *s, uint64_t value, size_t digits)
{
    char *end = s->hex + strlen(s->hex);
    for (; digits; value >>= 4)
        end[--digits] = "0123456789abcdef"[value & 15];
}

static void finish(sum *s)
{
    switch (s->algorithm->by) {
    case BY_ISAL:
        append_hex(s, ~s->crc, 8);
        break;
    case BY_OPENSSL: {
        guchar bytes[EVP_MAX_MD_SIZE] = {0};
        s->has_failed |= !s->crypto->EVP_DigestFinal_ex(s->state, bytes, NULL);
        for (size_t i = 0; i < s->algorithm->digits / 2; i++)
            append_hex(s, bytes[i], 2);
        break;
    }
    case BY_XXH32:
        append_hex(s, s->xxhash->XXH32_digest(s->state), 8);
        break;
    case BY_XXH64:
        append_hex(s, s->xxhash->XXH64_digest(s->state), 16);
        break;
    case BY_XXH3_64:
        append_hex(s, s->xxhash->XXH3_64bits_digest(s->state), 16);
        break;
    case BY_XXH3_128: {
        XXH128_hash_t hash = s->xxhash->XXH3_128bits_digest(s->state);
        append_hex(s, hash.high64, 16);
        append_hex(s, hash.low64, 16);
        break;
    }
    }
}

static void free_sum(sum *s)
{
    if (s->state) {
        switch (s->algorithm->by) {
        case BY_ISAL:
            break;
        case BY_OPENSSL:
            s->crypto->EVP_MD_CTX_free(s->state);
            break;
        case BY_XXH32:
            s->xxhash->XXH32_freeState(s->state);
            break;
        case BY_XXH64:
            s->xxhash->XXH64_freeState(s->state);
            break;
        case BY_XXH3_64:
        case BY_XXH3_128:
            s->xxhash->XXH3_freeState(s->state);
            break;
        }
    }
    g_free(s);
}

static void take(void *data, const guchar *bytes, size_t length)
{
    for (sum *s = ((tn_digests *)data)->sums; s; s = s->next)
        update(s, bytes, length);
}

size_t tn_digest_digits(const char *algorithm)
{
    const algorithm_row *row = find_algorithm(algorithm);
    return row ? row->digits : 0;
}

tn_digests *tn_digests_begin(tn_stream *stream)
{
    tn_digests *digests = g_new0(tn_digests, 1);
    digests->size = stream->reader.size;
    stream->tap = take;
    stream->tap_data = digests;
    return digests;
}

void tn_digests_free(tn_digests *digests)
{
    while (digests && digests->sums) {
        sum *s = digests->sums;
        digests->sums = s->next;
        free_sum(s);
    }
    g_free(digests);
}

bool tn_digests_add(tn_digests *digests, const char *digest, tfdsname_error **error)
{
    const algorithm_row *algorithm = find_algorithm(digest);
    if (!algorithm)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "the algorithm of the digest %s is unknown",
                       digest);
    if (find_sum(digests, algorithm))
        return true;
    sum *s = g_new(sum, 1);
    *s = (sum){.next = digests->sums, .algorithm = algorithm};
    if (!start(s, error)) {
        free_sum(s);
        return false;
    }
    if (algorithm->is_of_blob) {
        g_autofree char *header = g_strdup_printf("blob %" G_GUINT64_FORMAT, digests->size);
        update(s, header, strlen(header) + 1);
    }
    digests->sums = s;
    return true;
}

uint32_t *tn_digests_lone_crc(tn_digests *digests)
{
    sum *s = digests->sums;
    if (!s)
        return &digests->unused_crc;
    return s->algorithm->by == BY_ISAL && !s->next ? &s->crc : NULL;
}

void tn_digests_end(tn_digests *digests, tn_stream *stream)
{
    tn_read_in_pieces(stream, stream->tapped, &(tn_piecework){0});
    tn_stream_drain(stream);
    for (sum *s = digests->sums; s; s = s->next) {
        finish(s);
        if (s->has_failed && !stream->error) {
            stream->flow = TN_FAILED;
            tn_fail(&stream->error, TFDSNAME_ERROR_IO, "OpenSSL's libcrypto failed to compute %s",
                    s->algorithm->openssl_name);
        }
    }
}

const char *tn_digests_hex(const tn_digests *digests, const char *digest)
{
    const sum *s = find_sum(digests, find_algorithm(digest));
    return s ? s->hex : NULL;
}

/* The cheapest first. */
const char *const tn_usual_digests[] = {"crc32c", "md5",    "sha1", "sha256",
                                        "sha384", "sha512", NULL};

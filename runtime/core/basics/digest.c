/* Digests, apart so that only a fuzzer that uses one links libmd. */
#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include "bfz.h"

/* libmd copies from its input even when that is empty. */
static const uint8_t *address_of(struct bfz_bytes bytes)
{
    return bytes.length ? bytes.data : (const uint8_t *)"";
}

void bfz_checksum_md5(const struct bfz_bytes *arguments, uint8_t *out)
{
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, address_of(arguments[0]), arguments[0].length);
    MD5Final(out, &context);
}

void bfz_checksum_sha1(const struct bfz_bytes *arguments, uint8_t *out)
{
    SHA1_CTX context;
    SHA1Init(&context);
    SHA1Update(&context, address_of(arguments[0]), arguments[0].length);
    SHA1Final(out, &context);
}

void bfz_checksum_sha256(const struct bfz_bytes *arguments, uint8_t *out)
{
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, address_of(arguments[0]), arguments[0].length);
    SHA256Final(out, &context);
}

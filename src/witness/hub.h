/* What the two ways of storing a repository of the Hugging Face Hub share. */
#ifndef TN_WITNESS_HUB_H
#define TN_WITNESS_HUB_H

#include "witness/scene.h"

/* An ETag is the SHA-256 of a file in LFS or Xet, and otherwise Git's id. NULL if it is neither. */
static inline const char *tn_etag_algorithm(const char *etag)
{
    return tn_is_digest_of("sha256", etag) ? "sha256" : tn_is_digest_of("git", etag) ? "git" : NULL;
}

#define TN_HUB_UNFINISHED ".incomplete"

#endif

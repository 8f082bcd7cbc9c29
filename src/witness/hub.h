/* What the two ways of storing a repository of the Hugging Face Hub share. */
#ifndef TN_WITNESS_HUB_H
#define TN_WITNESS_HUB_H

#include "witness/inspection.h"

/* An ETag is the SHA-256 of a file in LFS or Xet, and otherwise Git's id. NULL if it is neither. */
static inline const char *tn_etag_algorithm(const char *etag)
{
    return tn_is_digest_of("sha256", etag) ? "sha256" : tn_is_digest_of("git", etag) ? "git" : NULL;
}

static inline bool tn_hub_is_commit(const char *text)
{
    return tn_is_digest_of("git", text);
}

#define TN_HUB_UNFINISHED ".incomplete"

/* Whether a file of a repository holds data, and not documentation, code or configuration. */
bool tn_hub_is_data(const char *path);

/* The finding for an unfinished download: an error, unless another has brought its file. */
tn_finding *tn_hub_unfinished(const char *path, bool has_file);

#endif

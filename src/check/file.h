/* A file that is there. Each step of a check fills in its own part. */
#ifndef TN_CHECK_FILE_H
#define TN_CHECK_FILE_H

#include "container/container.h"
#include "layout/layout.h"
#include "witness/witness.h"

/* What one witness says. */
typedef struct tn_fact {
    struct tn_fact *next;
    tn_fact_source by;
    uint64_t bytes;      /* or TFDSNAME_UNKNOWN */
    uint64_t examples;   /* the same */
    const char *digests; /* these two as in a tn_shard */
    const char *members;
    uint64_t inflated, header; /* the bytes and header of the shard's unpacked form, if any */
} tn_fact;

/* Why a file is in the check. It has the last of these that applies, and so for the next enum. */
typedef enum {
    TN_WITNESSED,  /* only a witness names it, as it may a hidden file */
    TN_INCIDENTAL, /* it was found, but is in no set and of no data format */
    TN_NAMED,      /* by the user or a manifest, or as a shard */
} tn_file_role;

/* Who lists it as a shard that holds data. */
typedef enum {
    TN_UNLISTED,
    TN_IN_MANIFEST,
    TN_IN_INDEX,
    TN_IN_CHOSEN_SPLIT, /* of an index, whose files the user named */
} tn_listing;

/* What reading it showed. Only the thread that reads it writes to this. */
typedef struct {
    tfdsname_level level;
    uint64_t examples;      /* or TFDSNAME_UNKNOWN */
    uint64_t bytes;         /* that were fetched */
    const char *doubt;      /* as in a verdict */
    const char *columns;    /* a sorted line for each, kept once for all files; or NULL */
    const tn_fact *refuted; /* whose digest it does not have, or NULL */
    const char *refuted_digest;
} tn_reading;

/* There is one for each path, however many groups have it. */
typedef struct {
    tn_kind kind;
    uint64_t size;
    tn_format format;
    tn_file_role role;
    tn_listing listing;
    tn_fact *facts;
    tn_companion companion;
    bool is_companion; /* of another file in the check */

    tn_reading read;
    struct {
        bool is_recorded; /* it goes into the index that is being written */
        bool is_trusted;  /* the index that is being updated has it, so it is not read */
        uint32_t crc;
    } index;

    enum { TN_UNJUDGED, TN_JUDGED_SOUND, TN_JUDGED_DAMAGED } judgement;
    tn_finding *finding;
    char path[];
} tn_file;

static inline bool tn_is_verified(const tn_file *file)
{
    return file->read.level > TFDSNAME_LEVEL_NAME;
}

/* Whether its examples are records that each have a checksum. */
static inline bool tn_has_records(const tn_file *file)
{
    return tn_is_verified(file) && file->format.container && file->format.container->framing;
}

static inline bool tn_has_digest(const tn_file *file)
{
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->digests || fact->by.verifier)
            return true;
    }
    return false;
}

static inline const tn_fact *tn_fact_with_verifier(const tn_file *file)
{
    const tn_fact *fact = file->facts;
    while (fact && !fact->by.verifier)
        fact = fact->next;
    return fact;
}

/* The size that a witness gives it, and that it lacks if there is one; or TFDSNAME_UNKNOWN. */
static inline uint64_t tn_expected_size(const tn_file *file)
{
    uint64_t bytes = TFDSNAME_UNKNOWN;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->bytes != TFDSNAME_UNKNOWN && (bytes == TFDSNAME_UNKNOWN || bytes == file->size))
            bytes = fact->bytes;
    }
    return bytes;
}

/* A file that is not known to be a shard counts only once something was verified of it. */
static inline bool tn_file_counts(const tn_file *file)
{
    return file->role == TN_NAMED || file->index.is_recorded || tn_is_verified(file) ||
           file->finding || tn_expected_size(file) != TFDSNAME_UNKNOWN;
}

#endif

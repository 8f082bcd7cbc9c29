/* How WebDataset groups the files of an archive into samples, and what goes wrong there. */
#ifndef TN_FORMATS_SAMPLES_H
#define TN_FORMATS_SAMPLES_H

#include "container/example.h"

typedef struct tn_samples tn_samples;

tn_samples *tn_samples_new(void);
void tn_samples_free(tn_samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_samples, tn_samples_free)

/* The length of the key that WebDataset groups a file by, or 0 if it skips the file. */
size_t tn_key_length(const char *name);

/* Takes the name of the next regular file, and says whether that starts a sample. */
bool tn_samples_add(tn_samples *samples, const char *name);

/* What is wrong with the samples so far and what mends it, in static text; or NULL. */
const char *tn_samples_doubt(const tn_samples *samples);

/* Adds the part for the file `name`, whose data is `at` a place in the example's bytes. The first
 * also adds the key. Gives false without memory. */
bool tn_sample_add_part(tn_example *example, const char *name, size_t key_length, size_t at,
                        size_t length);

/* Why a complete sample can't be given as named parts, in static text; or NULL. */
const char *tn_sample_fault(const tn_example *example);

#endif

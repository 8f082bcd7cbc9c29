/* How WebDataset groups the files of an archive into samples, and what goes wrong there. */
#ifndef TN_CONTAINER_SAMPLES_H
#define TN_CONTAINER_SAMPLES_H

#include <glib.h>
#include <stdbool.h>

typedef struct tn_samples tn_samples;

tn_samples *tn_samples_new(void);
void tn_samples_free(tn_samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_samples, tn_samples_free)

/* Takes the name of the next regular file, and says whether that starts a sample. */
bool tn_samples_add(tn_samples *samples, const char *name);

/* What is wrong with the samples so far and what mends it, in static text; or NULL. */
const char *tn_samples_doubt(const tn_samples *samples);

#endif

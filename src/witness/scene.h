/* What the witnesses share. Whatever can't be read becomes a finding, and is then passed over. */
#ifndef TN_WITNESS_SCENE_H
#define TN_WITNESS_SCENE_H

#include "dataset/dataset.h"
#include "pattern/wildcard.h"
#include "witness/witness.h"

void tn_scene_find(tn_scene *scene, tn_finding *finding);

/* The entries of the directory; and, for the caller to free, those of a subdirectory. */
const GArray *tn_scene_entries(tn_scene *scene);
GArray *tn_scene_list(tn_scene *scene, const char *relative);

tn_kind tn_scene_kind(tn_scene *scene, const char *relative);

/* A text file in UTF-8, with a NUL after it and without a byte order mark; or NULL. */
char *tn_scene_read(tn_scene *scene, const char *relative, size_t most, size_t *length);

/* Whether a listing has a file, or can't be read. Any text is safe, and costs no request unless it
 * starts with one of the directory's entries. */
bool tn_scene_has_file(tn_scene *scene, tn_finder *finder, const char *relative);

/* Reports a line of a witness that can't be used. */
void tn_scene_find_bad_line(tn_scene *scene, tfdsname_severity severity, const char *relative,
                            size_t line, const char *why);

/* Reports an absent file, without which a library can't load the files beside it. */
void tn_scene_find_lost(tn_scene *scene, const char *name, const char *library);

/* Tells of one digest. */
void tn_tell_digest(tn_scene *scene, tn_testimony by, const char *relative, const char *algorithm,
                    const char *hex);

/* Tells of each listed shard of a split. */
void tn_tell_split(tn_scene *scene, tn_testimony by, const tn_split *split);

/* Whether a text is hex digits, as many as an algorithm gives. */
bool tn_is_digest_of(const char *algorithm, const char *hex);

#endif

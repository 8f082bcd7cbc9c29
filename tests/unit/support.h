/* What the unit tests share. They run from the top of the checkout. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <tfdsname/tfdsname.h>

#define WRITTEN "tests/data/written"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_error, tfdsname_error_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_reference, tfdsname_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_template, tfdsname_template_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_matcher, tfdsname_matcher_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_pattern, tfdsname_pattern_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_paths, tfdsname_paths_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_options, tfdsname_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_dataset, tfdsname_dataset_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_catalog, tfdsname_catalog_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_plan, tfdsname_plan_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_sets, tfdsname_sets_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_report, tfdsname_report_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_reader, tfdsname_reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_mix, tfdsname_mix_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_walk, tfdsname_walk_free)

/* Seeded, so that every run tries the same inputs. */
unsigned below(unsigned limit);
#define PICK(...) pick((const char *const[]){__VA_ARGS__, NULL})
const char *pick(const char *const *words);

/* Both free what they look at. */
void assert_error(tfdsname_error **error, tfdsname_code code, const char *part_of_message);
void assert_text(char *got, const char *wanted);

/* The paths, each followed by a newline. Frees the stream. */
char *drain(tfdsname_paths *paths);
char *expanded(const char *pattern, const tfdsname_options *options);

/* `wrapper` is ISA-L's IGZIP_GZIP or IGZIP_ZLIB. */
void append_deflated(GByteArray *to, const void *bytes, size_t size, uint16_t wrapper);

/* Options whose storage is a table from "mem://..." paths to GBytes. */
typedef struct {
    GHashTable *files;
    tfdsname_options *options;
    int calls; /* lists and opens */
    bool broken;
} memory;

memory *memory_new(void);
void memory_put(memory *store, const char *path, const void *bytes, size_t size);
void memory_put_text(memory *store, const char *path, const char *text);
void memory_free(memory *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(memory, memory_free)

/* The dataset that this dataset_info.json describes. Write ' for ". */
tfdsname_dataset *dataset_of(const char *json, tfdsname_error **error);

#endif

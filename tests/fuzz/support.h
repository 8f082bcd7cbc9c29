/* What the fuzz targets share, on top of the unit tests' in-memory storage. */
#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include "../unit/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* From src/shard/pattern.h, whose cleanup functions would clash with those of the tests.
 * Targets ask it before they expand, to keep wildcards away from the real file system. */
bool tn_pattern_reads_files(const tfdsname_pattern *pattern);

/* The most paths that a target reads from one stream. */
enum { MOST_PATHS = 300 };

/* Unlike assert(), no build flag turns these off. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition, "", ""))
#define REQUIRE_EQUAL(a, b) require_equal(__FILE__, __LINE__, a, b)
G_NORETURN void broken(const char *file, int line, const char *what, const char *a, const char *b);
void require_equal(const char *file, int line, const char *a, const char *b);

/* The input up to its first NUL, cut at newlines into exactly `count` texts. */
char **fields_of(const uint8_t *data, size_t size, guint count);

/* UTF-8 without control characters. */
void require_printable(const char *text);

/* Each error or warning in the list is printable, and points inside its input. */
void require_sound(const tfdsname_error *list);
void require_sound_report(const tfdsname_report *report);

/* Requires a sound error just when there is no result, and frees it. Gives `ok`. */
bool succeeded(bool ok, tfdsname_error **error);

/* The X of a hint "did you mean X?", or NULL. */
char *correction(const tfdsname_error *error);

/* All paths of a stream, which must be as many as it says; NULL for more than MOST_PATHS. */
GPtrArray *collect(tfdsname_paths *paths);

/* The paths of a pattern that must be valid and need no files. */
GPtrArray *expand_literal(const char *text);

void require_same_paths(const GPtrArray *a, const GPtrArray *b);

#endif

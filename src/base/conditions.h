/* Conditions on partitions, such as day>=9: their syntax, and which values pass. */
#ifndef TN_BASE_CONDITIONS_H
#define TN_BASE_CONDITIONS_H

#include <glib.h>
#include <tfdsname/error.h>

/* An operator is the set of the outcomes of a comparison that pass. */
enum { TN_LESS = 1, TN_EQUAL = 2, TN_GREATER = 4 };

typedef struct {
    char *text;   /* as it was given; it parses to the same condition */
    GString *key; /* this and `value` are decoded, so they may hold a NUL */
    GString *value;
    unsigned passing;
} tn_condition;

/* An empty list, which frees its conditions. */
GPtrArray *tn_conditions_new(void);

/* Fails with SYNTAX or LIMIT. */
tn_condition *tn_condition_parse(const char *text, tfdsname_error **error);
tn_condition *tn_condition_equal(const char *key, const char *value);
tn_condition *tn_condition_copy(const tn_condition *condition);

/* Replaces each %XX by its byte. Any other % stands for itself. */
GString *tn_percent_decode(const char *text, size_t length);

/* Whether a decoded value passes. Two decimal numbers compare exactly, and all else bytewise. */
bool tn_condition_holds(const tn_condition *condition, const char *value, size_t length);

/* What Hive calls the directory of the rows without a value. */
#define TN_NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

typedef enum { TN_NO_SUCH_KEY, TN_PASSES, TN_FAILS } tn_test_result;

/* Tests each directory on a path that has the condition's key. What follows the last slash is no
 * directory. A null or empty value fails. */
tn_test_result tn_condition_test(const tn_condition *condition, const char *path);

/* Whether a path has every key, and passes. */
bool tn_conditions_pass(const GPtrArray *conditions, const char *path);

/* Whether a path fails one, and so does every path below it. `conditions` may be NULL. */
bool tn_conditions_exclude(const GPtrArray *conditions, const char *path);

/* The same for the name of one directory. */
bool tn_conditions_exclude_dir(const GPtrArray *conditions, const char *name);

/* The decoded keys of the directories on a path. */
GPtrArray *tn_partition_keys(const char *path);

/* "lang=en and day>=9" */
char *tn_conditions_text(const GPtrArray *conditions);

#endif

/* Conditions on partitions, such as day>=9: their syntax, and which values pass. */
#ifndef TN_BASE_CONDITIONS_H
#define TN_BASE_CONDITIONS_H

#include <glib.h>
#include <tfdsname/error.h>

/* An operator is the set of the outcomes of a comparison that pass. */
enum { TN_LESS = 1, TN_EQUAL = 2, TN_GREATER = 4 };

typedef struct {
    char *text;   /* as it was given, for messages */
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

/* "lang=en and day>=9" */
char *tn_conditions_text(const GPtrArray *conditions);

#endif

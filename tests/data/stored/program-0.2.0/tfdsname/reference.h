/* References: [namespace:]name[/config][:version][/key=value,...]. They never change once made. */
#ifndef TFDSNAME_REFERENCE_H
#define TFDSNAME_REFERENCE_H

#include <tfdsname/error.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_reference tfdsname_reference;

typedef enum tfdsname_part {
    TFDSNAME_PART_NAMESPACE,
    TFDSNAME_PART_NAME,
    TFDSNAME_PART_CONFIG,
    TFDSNAME_PART_VERSION
} tfdsname_part;

/* What a kwarg's value is, as Python reads it. */
typedef enum tfdsname_type {
    TFDSNAME_TYPE_STRING,
    TFDSNAME_TYPE_BOOL,
    TFDSNAME_TYPE_INT,
    TFDSNAME_TYPE_FLOAT,
    TFDSNAME_TYPE_BIG_INT /* an integer past int64_t: only its text is kept */
} tfdsname_type;

/* Flags of tfdsname_reference_format(). */
enum { TFDSNAME_REFERENCE_NO_VERSION = 1, TFDSNAME_REFERENCE_KWARGS = 2 };

/* Fails with SYNTAX or LIMIT. Namespace and name are put in snake case. */
tfdsname_reference *tfdsname_reference_parse(const char *text, tfdsname_error **error);
void tfdsname_reference_free(tfdsname_reference *reference);

/* A part, or NULL where it is absent. */
const char *tfdsname_reference_get(const tfdsname_reference *reference, tfdsname_part part);

/* Each returns an edited copy. A NULL value removes. To build a reference, parse its name first. */
tfdsname_reference *tfdsname_reference_with(const tfdsname_reference *reference, tfdsname_part part,
                                            const char *value, tfdsname_error **error);
tfdsname_reference *tfdsname_reference_with_kwarg(const tfdsname_reference *reference,
                                                  const char *key, const char *value,
                                                  tfdsname_error **error);

/* Writes the canonical namespace:name/config:version. */
size_t tfdsname_reference_format(const tfdsname_reference *reference, unsigned flags, char *buffer,
                                 size_t size);

/* Orders by name, namespace, config and version, absent parts first. Kwargs do not count. */
int tfdsname_reference_compare(const tfdsname_reference *a, const tfdsname_reference *b);

/* Kwargs in the order typed: the key, and the value as typed. NULL past the count. */
size_t tfdsname_reference_kwarg_count(const tfdsname_reference *reference);
const char *tfdsname_reference_kwarg_key(const tfdsname_reference *reference, size_t i);
const char *tfdsname_reference_kwarg_text(const tfdsname_reference *reference, size_t i);

/* Stores a BOOL or INT in `integer` and a FLOAT in `real`. Either may be NULL. */
tfdsname_type tfdsname_reference_kwarg_value(const tfdsname_reference *reference, size_t i,
                                             int64_t *integer, double *real);

/* Computes data_dir/name[/config]/version without I/O. Fails with UNSET if no version is exact. */
char *tfdsname_reference_dir(const tfdsname_reference *reference, const char *data_dir,
                             tfdsname_error **error);

/* Compares two versions as numbers, with `*` above every number. */
int tfdsname_version_compare(const char *a, const char *b);

/* Whether the exact `version` fits `wanted`, which may have wildcards. */
bool tfdsname_version_matches(const char *version, const char *wanted);

TFDSNAME_END_DECLS

#endif

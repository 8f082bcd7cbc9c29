/* A catalog: the datasets in the data dirs, sorted by name, config and version. It never
 * changes once made. */
#ifndef TFDSNAME_CATALOG_H
#define TFDSNAME_CATALOG_H

#include <tfdsname/dataset.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_catalog tfdsname_catalog;

/* Flags of tfdsname_catalog_new(). */
enum { TFDSNAME_CATALOG_METADATA = 1 /* open each dataset too */ };

/* Lists the datasets that agree with the parts of the reference `filter`, or all for NULL, with
 * the look-up and storage options. A filter that nothing fits fails with NOT_FOUND.
 * Since 0.4, "lab:" stands for all that the namespace lab holds.
 * Since 0.3, it may instead be a directory that has configs, which are then listed. They have no
 * version, their name is the directory's, and their reference is its path. */
tfdsname_catalog *tfdsname_catalog_new(const char *filter, unsigned flags,
                                       const tfdsname_options *options, tfdsname_error **error);
void tfdsname_catalog_free(tfdsname_catalog *catalog);

/* Warnings, and an error for each directory or metadata file that could not be read; or NULL. Such
 * an error does not fail tfdsname_catalog_new(). */
const tfdsname_error *tfdsname_catalog_warnings(const tfdsname_catalog *catalog);

/* What the path of dataset `i` says. NULL past the count, or for an absent part. */
size_t tfdsname_catalog_count(const tfdsname_catalog *catalog);
const char *tfdsname_catalog_reference(const tfdsname_catalog *catalog, size_t i);
const char *tfdsname_catalog_get(const tfdsname_catalog *catalog, size_t i, tfdsname_part part);
const char *tfdsname_catalog_dir(const tfdsname_catalog *catalog, size_t i);

/* NULL without TFDSNAME_CATALOG_METADATA, or where the dataset does not open. */
const tfdsname_dataset *tfdsname_catalog_dataset(const tfdsname_catalog *catalog, size_t i);

TFDSNAME_END_DECLS

#endif

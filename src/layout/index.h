/* Our own manifest. tfdsname-index(5) gives its format. */
#ifndef TN_LAYOUT_INDEX_H
#define TN_LAYOUT_INDEX_H

#include "layout/listing.h"

extern const tn_layout tn_index_layout;

/* Starts an empty index, for shards to be listed in. */
void tn_index_begin(tn_loading *loading);

/* Where the index of a directory is, unless it is kept elsewhere. */
char *tn_index_path(const char *dir);

/* The index of a dataset whose shards have their bytes and a digest "crc32c:HEX". */
GBytes *tn_index_bytes(const tfdsname_dataset *dataset);

#endif

/* What an extension says of a file. Those of containers stand in the containers' own rows. */
#ifndef TN_BASE_EXTENSIONS_H
#define TN_BASE_EXTENSIONS_H

enum {
    TN_COMPRESSED = 1,      /* in a way that no codec of ours reads */
    TN_DATA = 2,            /* it holds data, though no container may read it */
    TN_WEIGHTS = 4,         /* its shards count from 1 */
    TN_TEMPORARY = 8,       /* a download or a build is still writing it */
    TN_COMPANION = 16,      /* a lock or a checksum, which need not be there for each shard */
    TN_MARKED = 32,         /* a sound file is never empty, and does not start with zeros */
    TN_TOKENS = 64,         /* it may hold tokens without a header */
    TN_TRAINER_STATE = 128, /* PyTorch or Keras may have saved it beside a model */
};

/* The roles of an extension without its dot, and of a path's last extension. */
unsigned tn_extension_roles(const char *extension);
unsigned tn_path_roles(const char *path);

#endif

/* Every option. Two may share a name where no command has both. */
#include "args.h"

#define CHOICES(...)                 \
    .choices = (const char *const[]) \
    {                                \
        __VA_ARGS__, NULL            \
    }

const option_spec option_specs[OPT_LIMIT] = {
    [OPT_HELP] = {"help", NULL, "show this help", .letter = 'h'},
    [OPT_NULL] = {"null", NULL, "separate items by NUL, in and out", .letter = '0'},
    [OPT_JSON] = {"json", NULL, "print one JSON object a line"},
    [OPT_GET] = {"get", "FIELD,...", "print these fields, separated by tabs"},
    [OPT_SHELL] = {"shell", NULL, "print tfds_name=... and so on, for eval"},
    [OPT_KIND] = {"as", "KIND", "what the text must be (default: reference)",
                  CHOICES("reference", "name", "template", "pattern", "split", "filename")},
    /* In the order of tfdsname_notation. */
    [OPT_NOTATION] = {"as", "NOTATION", "print one text for all the paths",
                      CHOICES("pattern", "prefix", "braces", "glob", "regex")},
    [OPT_TEMPLATE] = {"template", "TEMPLATE", "the template of the file names"},
    [OPT_DATASET] = {"dataset", "NAME", "the value of {DATASET}"},
    [OPT_SPLIT_NAME] = {"split", "NAME", "the value of {SPLIT}"},
    [OPT_SUFFIX] = {"file-format", "FORMAT", "the value of {FILEFORMAT}"},
    [OPT_DIR] = {"dir", "DIR", "put this directory or URL before each path"},
    [OPT_SHARDS] = {"shards", "N", "the number of shards"},
    [OPT_INDEX] = {"index", "I", "just this shard, counted from 0"},
    [OPT_INVERT] = {"invert-match", NULL, "print the paths that do not fit", .letter = 'v'},
    [OPT_COUNT] = {"count", NULL, "print only how many paths there are"},
    [OPT_DATA_DIR] = {"data-dir", "DIR",
                      "look here, not in $TFDS_DATA_DIR or ~/tensorflow_datasets", .repeats = true},
    [OPT_ANONYMOUS] = {"anonymous", NULL, "read a public bucket, without credentials"},
    [OPT_FILE_FORMAT] = {"file-format", "FORMAT", "which of the dataset's formats to use"},
    [OPT_MANIFEST] = {"manifest", "FILE", "the directory's index is this file"},
    [OPT_NEW_MANIFEST] = {"manifest", "FILE", "write this file, not DIR/tfdsname.json"},
    [OPT_INDEX_SPLIT] = {"split", "NAME=PATTERN", "a split and its files, from DIR",
                         .repeats = true},
    [OPT_FORCE] = {"force", NULL, "replace an index that is there"},
    [OPT_NO_LOOKUP] = {"no-lookup", NULL, "only compute the path; needs an exact version"},
    [OPT_SPLIT] = {"split", "EXPRESSION", "such as train or 'train[:10%]+test' (default: all)"},
    [OPT_SPLIT_MAP] = {"split-map", "FROM=TO", "read the split TO where --split says FROM",
                       .repeats = true},
    [OPT_RELATIVE] = {"relative", NULL, "print paths from the dataset's directory"},
    [OPT_WORKER] = {"worker", "I/N", "this worker's share: I/N from 0, torch, mpi or slurm",
                    .repeats = true},
    /* In the order of tfdsname_unit. */
    [OPT_BY] = {"by", "UNIT", "what workers share out", CHOICES("examples", "files")},
    [OPT_DROP_REMAINDER] = {"drop-remainder", NULL,
                            "make all shares equal by leaving the rest out"},
    [OPT_NODE] = {"node", "I/N", "this node's run of the examples: I/N from 0, torch or slurm"},
    [OPT_SHUFFLE] = {"shuffle", "SEED", "reorder the rows or files"},
    [OPT_EPOCH] = {"epoch", "E", "which of the seed's orders (default: 0)"},
    [OPT_RESUME] = {"resume", "N:K[,K...]", "N workers had each finished K examples",
                    .repeats = true},
    [OPT_BATCH] = {"batch", "B", "give all workers the same multiple of B examples"},
    [OPT_PAD] = {"pad", NULL, "make them equal by repeating examples, not by dropping"},
    [OPT_CHECK] = {"check", NULL, "check the plan's files first, and print no plan if that fails"},
    [OPT_WITH_METADATA] = {"with-metadata", NULL, "print the manifests and other files too"},
    [OPT_BRACES] = {"braces", NULL, "write braces even where name@N would do"},
    [OPT_DEEP] = {"deep", NULL, "read the files too: their formats, checksums and counts"},
    [OPT_JOBS] = {"jobs", "N",
                  "threads that read files (default: one a core; in a store, up to 16)"},
    [OPT_STRICT] = {"strict", NULL, "make warnings fail too"},
    [OPT_TO] = {"to", "REFERENCE", "the new name; a config or version that it leaves out is kept"},
    [OPT_SPLIT_PAIR] = {"split", "OLD=NEW", "rename a split; all pairs apply at once",
                        .repeats = true},
    [OPT_NEW_TEMPLATE] = {"template", "TEMPLATE", "the new template of the file names"},
    [OPT_DRY_RUN] = {"dry-run", NULL, "print the moves and edits, and change nothing"},
};

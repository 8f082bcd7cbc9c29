#include "container/container.h"

#include "base/path.h"
#include "base/text.h"

static const struct {
    const char *name;
    tn_format format;
} extensions[] = {
    {"tfrecord", TN_TFRECORD},        {"tfrecords", TN_TFRECORD}, {"tfrec", TN_TFRECORD},
    {"parquet", TN_PARQUET},          {"riegeli", TN_RIEGELI},    {"array_record", TN_ARRAY_RECORD},
    {"arrayrecord", TN_ARRAY_RECORD},
};

static const char *const compressions[] = {"gz", "gzip", "z", "zz", "zlib", NULL};
static const char *const other_data[] = {"tar",   "safetensors", "gguf", "bin", "arrow", "mds",
                                         "jsonl", "npy",         "npz",  "h5",  "pt",    NULL};

tn_format tn_format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        if (tn_equal(name, extensions[i].name))
            return extensions[i].format;
    }
    return TN_UNKNOWN_FORMAT;
}

tn_format tn_format_of_path(const char *path, bool *is_data)
{
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    bool compressed = false;
    /* The last extension decides, as x.tfrecord.idx is no TFRecord. Shard numbers are passed over.
     */
    for (char *dot; (dot = strrchr(name, '.')); *dot = '\0') {
        char *word = dot + 1;
        size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz_");
        if (g_strv_contains(other_data, word)) {
            *is_data = true;
            return TN_UNKNOWN_FORMAT;
        }
        if (!length)
            continue;
        word[length - (word[length - 1] == '_')] = '\0';
        if (!g_strv_contains(compressions, word)) {
            tn_format format = tn_format_named(word);
            *is_data = format != TN_UNKNOWN_FORMAT;
            return compressed && format != TN_TFRECORD ? TN_UNKNOWN_FORMAT : format;
        }
        compressed = true;
    }
    *is_data = false;
    return TN_UNKNOWN_FORMAT;
}

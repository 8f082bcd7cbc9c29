/* Input: a list of checksums, one beside its file, the Hub's record of a download or its tree
 * listing, what describes a checkpoint, or a file of Hadoop, Spark or open_lm. It is tried as each,
 * in a directory whose one data file is checked. */
#include "support.h"

#define DIR "mem://b/top/d"

static const char *const names[] = {"SHA256SUMS",
                                    "md5sums.txt",
                                    "a-0.jsonl.sha256",
                                    ".metadata",
                                    "model_index.json",
                                    ".cache/huggingface/download/a-0.jsonl.metadata",
                                    ".cache/huggingface/trees/0.json",
                                    "a.bin.index.json",
                                    ".a-0.jsonl.crc",
                                    "_committed_1",
                                    "_metadata",
                                    "manifest.jsonl"};

static void try_as(const char *name, const char *target, const uint8_t *data, size_t size)
{
    g_autoptr(memory) store = memory_new();
    g_autofree char *witness = g_strconcat(DIR "/", name, NULL);
    memory_put(store, witness, data, size);
    memory_put_text(store, DIR "/a-0.jsonl", "{}\n");
    if (g_str_equal(name, "manifest.jsonl"))
        memory_put_text(store, DIR "/0.tar", "");
    memory_put_text(store, DIR "/a.bin", "weights");
    memory_put_text(store, "mem://b/top/outside.jsonl", "{}\n");
    tfdsname_options_set_full(store->options, true);
    tfdsname_options_set_jobs(store->options, 1);

    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_report) report = tfdsname_check(&target, 1, NULL, store->options, &error);
    REQUIRE(succeeded(report, &error));
    require_sound_report(report);
    /* The check goes on whatever the witness holds, and never leaves its directory. */
    REQUIRE(tfdsname_report_tally(report, TFDSNAME_TALLY_FILES) >= 1 || *name == '_');
    g_autoptr(tfdsname_paths) refetch =
        g_str_equal(target, DIR) ? tfdsname_report_refetch(report, NULL) : NULL;
    g_autoptr(GPtrArray) paths = refetch ? collect(refetch) : NULL;
    for (guint i = 0; paths && i < paths->len; i++) {
        g_autofree char *closed = g_strconcat("/", paths->pdata[i], "/", NULL);
        REQUIRE(!strstr(closed, "/../") && !strstr(closed, "/./") && !strstr(closed, "//"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        try_as(names[i], DIR, data, size);
        try_as(names[i], DIR "/a-0.jsonl", data, size);
    }
    return 0;
}

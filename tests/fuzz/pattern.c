/* Input: a pattern. Its length picks the number of workers. */
#include "support.h"

static memory *store_new(void)
{
    static const char *const files[] = {
        "a-00000-of-00002",
        "a-00001-of-00002",
        "b-00000-of-00001.x",
        "b-00001-of-00003.x",
        "d/e/f.tar",
        "d/g.tar",
        ".hidden",
        "\xc3\xa9[\xff",
    };
    memory *store = memory_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat("mem://b/", files[i], NULL);
        memory_put_text(store, path, "x");
    }
    return store;
}

static void require_bulk_agrees(tfdsname_paths *paths, const GPtrArray *all)
{
    char buffer[TFDSNAME_TEXT_MAX + 1];
    guint seen = 0;
    for (int64_t size; (size = tfdsname_paths_read(paths, '\0', buffer, sizeof buffer, NULL));) {
        REQUIRE(size > 0 && !buffer[size - 1]);
        for (const char *path = buffer; path < buffer + size; path += strlen(path) + 1) {
            REQUIRE(seen < all->len);
            REQUIRE_EQUAL(path, all->pdata[seen++]);
        }
    }
    REQUIRE(seen == all->len);
}

/* Worker I gets I, I+N and so on, so the shares are disjoint and complete. */
static void require_share(const tfdsname_pattern *pattern, const GPtrArray *all, guint worker,
                          guint workers)
{
    g_autoptr(memory) store = store_new();
    REQUIRE(tfdsname_options_add_worker(store->options, worker, workers, NULL));
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = worker; i < all->len; i += workers)
        g_ptr_array_add(wanted, all->pdata[i]);
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, store->options, NULL);
    g_autoptr(GPtrArray) share = collect(paths);
    require_same_paths(share, wanted);
    g_autoptr(tfdsname_paths) bulk = tfdsname_pattern_paths(pattern, store->options, NULL);
    require_bulk_agrees(bulk, wanted);
}

/* Puts the pattern in the storage. NULL if it has several items, or may have very many words. */
static tfdsname_pattern *confined(const char *text)
{
    size_t commas = 0;
    for (const char *at = text; *at; at++)
        commas += *at == ',';
    if (strstr(text, "::") || strstr(text, "..") || commas > 8)
        return NULL;
    g_autofree char *inside = g_strconcat("mem://b/", text, NULL);
    return tfdsname_pattern_parse(inside, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fields_of(data, size, 1);
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(fields[0], &error);
    if (succeeded(pattern, &error) && tn_pattern_reads_files(pattern)) {
        tfdsname_pattern_free(pattern);
        pattern = confined(fields[0]);
    }
    if (!pattern)
        return 0;
    g_autoptr(memory) store = store_new();
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, store->options, &error);
    g_autoptr(GPtrArray) all = succeeded(paths, &error) ? collect(paths) : NULL;
    guint workers = 1 + (guint)(size % 4);
    for (guint worker = 0; all && worker < workers; worker++)
        require_share(pattern, all, worker, workers);
    return 0;
}

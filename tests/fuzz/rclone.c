/* Input: what a run of rclone prints, both as a listing and as a log. An entry lies within one
 * line. The last words are one line, and show no secret. */
#include "rclone/log.h"
#include "rclone/lsf.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    REQUIRE(!tn_rclone_log_is_transient(text) || strstr(text, "HTTP/"));
    g_autofree char *words =
        tn_rclone_last_words(text, (char *[]){"AWS_SECRET_ACCESS_KEY=hunter2", NULL});
    REQUIRE(!strchr(words, '\n') && !strstr(words, "hunter2"));

    tn_lsf_entry entry;
    for (char *rest = text; tn_lsf_next(&rest, &entry, NULL);) {
        REQUIRE(entry.path + strlen(entry.path) + 1 == rest && !strchr(entry.path, '\n'));
        REQUIRE(!entry.version || entry.version + strlen(entry.version) + 1 == entry.path);
    }
    return 0;
}

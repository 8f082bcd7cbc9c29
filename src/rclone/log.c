#include "rclone/log.h"

#include <glib.h>

enum { SHORTEST_SECRET = 4, MOST_WORDS = 4096 };

/* Each entry starts with the time, and may take several lines. */
#define TIME "\\d{4}/\\d\\d/\\d\\d [\\d:]+ "

/* Where AWS, Google and Azure give a machine its credentials. Silence there means that it has none.
 */
#define CREDENTIALS "/(?:latest/(?:api/token|meta-data/)|computeMetadata/|metadata/identity/)"

bool tn_rclone_log_is_transient(const char *log)
{
    g_autoptr(GRegex) head =
        g_regex_new("^" TIME "DEBUG *: (?:HTTP/[\\d.]+ (\\d{3})\\b|[A-Z]+ (" CREDENTIALS
                    ")?\\S* HTTP/[\\d.]+\\r?$)",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool is_for_credentials = false;
    bool is_transient = false;
    for (g_regex_match(head, log, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        guint64 status = digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
        if (!status)
            is_for_credentials = g_match_info_get_match_count(match) > 2;
        is_transient = !is_for_credentials && (status < 300 || status == 408 || status == 429 ||
                                               (status >= 500 && status != 501));
    }
    return is_transient;
}

static void replace_all(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *changed = regex ? g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL) : NULL;
    g_free(*text);
    *text = changed ? changed : g_strdup("(withheld)");
}

/* A server may echo a key, and a URL may carry a password or a signature. */
static void hide_secrets(char **text, char **environment)
{
    for (char **entry = environment; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        const char *value = equals ? equals + 1 : "";
        if (strlen(value) >= SHORTEST_SECRET &&
            g_regex_match_simple("^(AWS|AZURE|GOOGLE|RCLONE)_(?!ASK_)[^=]*"
                                 "(SECRET|KEY|TOKEN|PASS|SAS(?!_URL=[^?]*$)|CREDENTIAL|CONNECTION)",
                                 *entry, G_REGEX_RAW, 0)) {
            g_auto(GStrv) parts = g_strsplit(*text, value, -1);
            g_free(*text);
            *text = g_strjoinv("***", parts);
        }
    }
    replace_all(text, "\\b(sig|AccountKey)=[^\\s\"&;]*", "\\1=***");
    replace_all(text, "://[^/\\s\"]*@", "://");
    replace_all(text, "(://[^\\s\"?]*)\\?[^\\s\"]*", "\\1");
}

char *tn_rclone_last_words(const char *log, char **environment)
{
    char *text = g_strdup(log);
    hide_secrets(&text, environment);
    replace_all(&text, "(?s)^.*(?:^|\\n)" TIME, "");
    /* A dumped request may hold a token that is not in the environment. */
    replace_all(&text, "(?s)^DEBUG *: .*|^[A-Z]+ *: ", "");
    replace_all(&text, "\\s+", " ");
    if (strlen(text) > MOST_WORDS)
        text[MOST_WORDS] = '\0';
    return g_strstrip(text);
}

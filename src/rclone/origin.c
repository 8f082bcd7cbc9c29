#include "rclone/origin.h"

#include "base/text.h"

static const char *const settings[] = {"RCLONE_CONFIG",     "RCLONE_S3_",   "RCLONE_GCS_",
                                       "RCLONE_AZUREBLOB_", "AWS_ENDPOINT", "STORAGE_EMULATOR_"};

/* Where rclone looks for its configuration: a variable, and the path from its value. */
static const char *const configs[][2] = {{"RCLONE_CONFIG", ""},
                                         {"XDG_CONFIG_HOME", "/rclone/rclone.conf"},
                                         {"HOME", "/.config/rclone/rclone.conf"},
                                         {"HOME", "/.rclone.conf"}};

static void add_unless_token(GPtrArray *lines, const char *line)
{
    g_autofree char *name = g_ascii_strdown(line, (gssize)strcspn(line, "="));
    if (!g_str_has_suffix(g_strstrip(name), "token"))
        g_ptr_array_add(lines, g_strdup(line));
}

/* A remote may be an alias of another, so the whole file counts. Reading a pipe would drain it. */
static void add_config(GPtrArray *lines, const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) all = g_strsplit(text, "\n", -1);
    for (char **line = all; *line; line++)
        add_unless_token(lines, *line);
}

char *tn_rclone_origin(const tn_rclone_place *place)
{
    g_autoptr(GPtrArray) lines = tn_texts_new();
    for (char **variable = place->environment; *variable; variable++) {
        for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
            if (g_str_has_prefix(*variable, settings[i]))
                add_unless_token(lines, *variable);
        }
    }
    g_ptr_array_sort(lines, tn_compare_texts);
    for (size_t i = 0; tn_rclone_is_named(place) && i < G_N_ELEMENTS(configs); i++) {
        const char *start = g_environ_getenv(place->environment, configs[i][0]);
        g_autofree char *path = start ? g_strconcat(start, configs[i][1], NULL) : NULL;
        if (path)
            add_config(lines, path);
    }
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

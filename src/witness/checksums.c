/* Lists of checksums, as sha256sum and its kin write them, and NAME.sha256 beside one file. */
#include "base/limits.h"
#include "base/path.h"
#include "witness/scene.h"

static const char *const algorithms[] = {"md5", "sha1", "sha256", "sha512"};

typedef struct {
    const char *algorithm;
    const char *hex;
    char *name; /* or NULL */
} checksum;

/* The algorithm of a list, by its name; or NULL. */
static const char *algorithm_of_list(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        size_t length = strlen(algorithms[i]);
        if (!g_ascii_strncasecmp(name, algorithms[i], length) &&
            (!g_ascii_strcasecmp(name + length, "sums") ||
             !g_ascii_strcasecmp(name + length, "sums.txt")))
            return algorithms[i];
    }
    return tn_equal(name, "checklist.chk") ? "md5" : NULL; /* Llama's */
}

static const char *algorithm_of_sidecar(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && *name != '.' && i < G_N_ELEMENTS(algorithms); i++) {
        if (!g_ascii_strcasecmp(dot + 1, algorithms[i]))
            return algorithms[i];
    }
    return NULL;
}

/* Only an escaped line can hold a real backslash, so in another it parts Windows's directories. */
static bool unescape(char *name, bool is_escaped)
{
    char *to = name;
    for (; *name; name++) {
        if (*name != '\\' || !is_escaped)
            *to++ = (char)(*name == '\\' ? '/' : *name);
        else if (*++name == '\\' || *name == 'n' || *name == 'r')
            *to++ = (char)(*name == 'n' ? '\n' : *name == 'r' ? '\r' : '\\');
        else
            return false;
    }
    *to = '\0';
    return true;
}

/* "SHA256 (NAME) = HEX", which OpenSSL spells "SHA2-256(NAME)= HEX". */
static bool parse_tagged(char *line, checksum *sum)
{
    char *open = strchr(line, '(');
    char *close = strrchr(line, ')');
    char *equals = close ? close + 1 + strspn(close + 1, " ") : NULL;
    if (!open || close < open || *equals != '=')
        return false;
    *open = *close = '\0';
    g_strchomp(line);
    for (char *at = line; *at; at++)
        *at = g_ascii_tolower(*at);
    if (g_str_has_prefix(line, "sha2-"))
        memmove(line + strlen("sha"), line + strlen("sha2-"), strlen(line + strlen("sha2-")) + 1);
    *sum = (checksum){line, g_strstrip(equals + 1), open + 1};
    return true;
}

/* "HEX  NAME", "HEX *NAME", or the digits alone. */
static void parse_plain(char *line, checksum *sum)
{
    char *end = line + strcspn(line, " \t");
    sum->hex = line;
    sum->name = end[strspn(end, " \t")] ? end + 1 + (end[1] == ' ' || end[1] == '*') : NULL;
    *end = '\0';
}

/* Cuts the line up. `sum` comes with the algorithm that the file's name gives. */
static bool parse_line(char *line, checksum *sum)
{
    line += strspn(line, " \t");
    bool is_escaped = *line == '\\';
    line += is_escaped;
    if (g_ascii_isxdigit(*line))
        parse_plain(line, sum);
    else if (!parse_tagged(line, sum))
        return false;
    return tn_is_digest_of(sum->algorithm, sum->hex) &&
           (!sum->name || unescape(sum->name, is_escaped));
}

typedef struct {
    char *at;
    char *end;
    size_t number;
    const char *until; /* the line that ends a part to pass over, or NULL */
} lines;

/* The next line that is not blank, a comment, or the frame that gpg --clearsign puts around a list.
 * A NUL in it is replaced, so that it can't pass for the end. */
static char *next_line(lines *in)
{
    while (in->at < in->end) {
        char *line = in->at;
        for (; in->at < in->end && *in->at != '\n' && *in->at != '\r'; in->at++)
            *line = (char)(*in->at ? *line : '?');
        char *end = in->at;
        in->at += 1 + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        in->number++;
        if (in->until)
            in->until = tn_equal(g_strchomp(line), in->until) ? NULL : in->until;
        else if (g_str_has_prefix(line, "-----BEGIN PGP"))
            in->until = strstr(line, "MESSAGE") ? "" : "-----END PGP SIGNATURE-----";
        else if (line[strspn(line, " \t")] && *line != '#')
            return line;
    }
    return NULL;
}

typedef struct {
    tn_scene *scene;
    const char *name; /* of the witness */
    tn_testimony by;
    bool has_bad_line;
} list;

static void find_bad_line(list *from, size_t number, const char *why)
{
    if (!from->has_bad_line)
        tn_scene_find_bad_line(from->scene, from->name, number, why);
    from->has_bad_line = true;
}

static void tell_listed(list *from, const checksum *sum, size_t number)
{
    g_autofree char *path = tn_path_clean(sum->name);
    if (!tn_path_stays_inside(path) || tn_scheme_length(path)) {
        find_bad_line(from, number, "names a file outside its directory");
        return;
    }
    if (strlen(from->scene->dir) + 1 + strlen(path) > TFDSNAME_TEXT_MAX) {
        find_bad_line(from, number, "names a path that is over the limit of 4 KiB");
        return;
    }
    /* An editor's trailing spaces are more likely than a name that ends in one. */
    if (g_ascii_isspace(path[strlen(path) - 1]) && tn_scene_kind(from->scene, path) == TN_ABSENT)
        g_strchomp(path);
    /* sha256sum * >SHA256SUMS hashes the list while it is written. */
    if (!tn_equal(path, from->name) && tn_path_stays_inside(path))
        tn_tell_digest(from->scene, from->by, path, sum->algorithm, sum->hex);
}

/* With a `subject`, a lone line speaks of that file whatever path it holds, as it may have been
 * written elsewhere. Several lines are a list, as in checksums.md5. */
static void hear_file(tn_scene *scene, const char *name, const char *algorithm, const char *subject)
{
    g_autofree char *path = tn_path_join(scene->dir, name);
    list from = {scene, name, {path, TN_EXPECTED}};
    if (subject && tn_scene_spares_requests(scene) && tn_scene_kind(scene, subject) == TN_FILE) {
        tn_tell_digest(scene, from.by, subject, algorithm, "");
        return;
    }
    size_t length;
    g_autofree char *text = tn_scene_read(scene, name, TN_MAX_CHECKSUM_LIST, &length);
    if (!text)
        return;
    lines in = {text, text + length};
    char *line = next_line(&in);
    if (!line)
        find_bad_line(&from, 1, "is empty");
    for (bool is_first = true; line; is_first = false) {
        size_t number = in.number;
        checksum sum = {algorithm};
        bool is_parsed = parse_line(line, &sum);
        line = next_line(&in);
        if (is_parsed && subject && is_first && !line)
            tn_tell_digest(scene, from.by, subject, sum.algorithm, sum.hex);
        else if (is_parsed && sum.name)
            tell_listed(&from, &sum, number);
        else
            find_bad_line(&from, number, "is no checksum of a file");
    }
}

static void hear(tn_scene *scene)
{
    if (!scene->is_whole && tn_is_quick(scene->options))
        return;
    const GArray *entries = tn_scene_entries(scene);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        const char *listed = algorithm_of_list(entry->name);
        const char *beside = listed ? NULL : algorithm_of_sidecar(entry->name);
        if ((!listed && !beside) || (entry->kind != TN_FILE && !entry->fault))
            continue;
        g_autofree char *subject =
            beside ? g_strndup(entry->name, strlen(entry->name) - strlen(beside) - 1) : NULL;
        if (listed || scene->is_searched || scene->wants(scene, subject))
            hear_file(scene, entry->name, listed ? listed : beside, subject);
    }
}

const tn_witness tn_checksums_witness = {.hear = hear, .reaches_down = true};

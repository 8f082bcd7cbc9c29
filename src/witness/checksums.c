/* Lists of checksums, as sha256sum and similar tools write them, and NAME.sha256 beside one file.
 */
#include "base/limits.h"
#include "base/path.h"
#include "witness/list_paths.h"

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
    bool awaits_signature;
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
        if (in->until) {
            in->until = tn_equal(g_strchomp(line), in->until) ? NULL : in->until;
        } else if (g_str_has_prefix(line, "-----BEGIN PGP")) {
            in->awaits_signature = strstr(line, "MESSAGE");
            in->until = in->awaits_signature ? "" : "-----END PGP SIGNATURE-----";
        } else if (line[strspn(line, " \t")] && *line != '#') {
            return line;
        }
    }
    return NULL;
}

typedef struct {
    checksum sum;
    size_t line;
} listed_sum;

typedef struct {
    tn_inspection *inspection;
    const char *name;
    const char *path;
    GArray *sums; /* of listed_sum */
    struct {
        size_t line; /* 0 while there is none */
        tfdsname_severity severity;
        const char *why;
    } fault; /* the first of the gravest */
} list;

static void note_fault(list *from, tfdsname_severity severity, size_t line, const char *why)
{
    if (from->fault.line && (from->fault.severity == TN_ERROR || severity != TN_ERROR))
        return;
    from->fault.line = line;
    from->fault.severity = severity;
    from->fault.why = why;
}

/* Whether a line has enough hex digits in a row to have been a checksum, and not a title. */
static bool has_digest(const char *line)
{
    enum { ENOUGH = 16 };
    int run = 0;
    for (; *line && run < ENOUGH; line++)
        run = g_ascii_isxdigit(*line) ? run + 1 : 0;
    return run == ENOUGH;
}

static void parse_list(list *from, lines *in, const char *algorithm)
{
    for (char *line; (line = next_line(in));) {
        listed_sum listed = {{algorithm}, in->number};
        bool is_damage = in->at > in->end || *line == '?' || has_digest(line);
        if (parse_line(line, &listed.sum))
            g_array_append_val(from->sums, listed);
        else
            note_fault(from, is_damage ? TN_ERROR : TN_WARNING, in->number,
                       "is no checksum of a file");
    }
    if (in->until || in->awaits_signature)
        note_fault(from, TN_ERROR, in->number, "is the last, but the signature has not ended");
    if (!from->sums->len) {
        note_fault(from, TN_ERROR, MAX(from->fault.line, 1),
                   from->fault.line ? from->fault.why : "is empty");
    }
}

/* The clean paths of the lines. Lines without a usable one are taken out. */
static GPtrArray *take_paths(list *from)
{
    GPtrArray *paths = tn_texts_new();
    for (guint i = 0; i < from->sums->len; i++) {
        listed_sum listed = g_array_index(from->sums, listed_sum, i);
        char *name = listed.sum.name;
        if (!name || !*name) {
            note_fault(from, TN_ERROR, listed.line, "is no checksum of a file");
        } else if (strlen(from->inspection->dir) + 1 + strlen(name) > TFDSNAME_TEXT_MAX) {
            note_fault(from, TN_ERROR, listed.line, "names a path that is over the limit of 4 KiB");
        } else {
            /* An editor's trailing spaces are more likely than a name that ends in one. */
            if (g_ascii_isspace(name[strlen(name) - 1]) &&
                (!tn_path_stays_inside(name) ||
                 tn_inspection_kind(from->inspection, name) == TN_ABSENT))
                g_strchomp(name);
            g_array_index(from->sums, listed_sum, paths->len) = listed;
            g_ptr_array_add(paths, tn_path_clean(name));
        }
    }
    return paths;
}

static void find_unmatched(const list *from, tn_list_match match, const char *example)
{
    tn_inspection_find(
        from->inspection,
        tn_finding_new(TN_ERROR, "metadata", from->path,
                       match == TN_LIST_AMBIGUOUS
                           ? "its paths, such as %s, fit the files here in two ways; "
                             "make them start at its directory"
                           : "none of its files, such as %s, is here; fetch them, or "
                             "move it to their directory",
                       example));
}

static void add_listed(list *from)
{
    g_autoptr(GPtrArray) paths = take_paths(from);
    tn_list_match match = tn_match_list_paths(from->inspection, paths);
    if (match != TN_LIST_MATCHED) {
        /* A list above the target may well be about other files. */
        if (from->inspection->is_searched || match == TN_LIST_AMBIGUOUS)
            find_unmatched(from, match, paths->pdata[0]);
        return;
    }
    for (guint i = 0; i < paths->len; i++) {
        const listed_sum *listed = &g_array_index(from->sums, listed_sum, i);
        /* sha256sum * >SHA256SUMS hashes the list while it is written. */
        bool is_itself = tn_equal(paths->pdata[i], from->name);
        if (!paths->pdata[i])
            note_fault(from, TN_ERROR, listed->line, "names a file outside its directory");
        else if (!is_itself)
            tn_inspection_add_digest(from->inspection, (tn_fact_source){from->path, TN_NEEDED},
                                     paths->pdata[i], listed->sum.algorithm, listed->sum.hex);
        else if (paths->len == 1)
            note_fault(from, TN_ERROR, listed->line, "names only the list itself");
    }
}

/* The lone line of NAME.sha256 is about NAME whatever path it holds, as it may have been written
 * elsewhere. But checksums.md5 is a list, even of one file. */
static const checksum *sum_of_subject(const list *from, const char *subject)
{
    if (!subject || from->sums->len != 1)
        return NULL;
    const checksum *sum = &g_array_index(from->sums, listed_sum, 0).sum;
    const tn_entry *entry = tn_entries_find(tn_inspection_entries(from->inspection), subject);
    return (entry && entry->kind != TN_DIR) || !sum->name || tn_equal(sum->name, "-") ||
                   tn_equal(tn_path_name(sum->name), subject)
               ? sum
               : NULL;
}

/* `subject` is the NAME of NAME.sha256, or NULL. */
static void collect_file(tn_inspection *inspection, const char *name, const char *algorithm,
                         const char *subject)
{
    /* In a store each of these costs a request, for a digest that a quick check does not use. */
    if (subject && tn_is_quick(inspection->options) && tn_scheme_length(inspection->dir) &&
        tn_inspection_kind(inspection, subject) == TN_FILE)
        return;
    size_t length;
    g_autofree char *text = tn_inspection_read(inspection, name, TN_MAX_CHECKSUM_LIST, &length);
    if (!text)
        return;
    g_autofree char *path = tn_path_join(inspection->dir, name);
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(listed_sum));
    list from = {inspection, name, path, sums};
    parse_list(&from, &(lines){text, text + length}, algorithm);
    const checksum *sum = sum_of_subject(&from, subject);
    if (sum)
        tn_inspection_add_digest(inspection, (tn_fact_source){path, TN_NEEDED}, subject,
                                 sum->algorithm, sum->hex);
    else
        add_listed(&from);
    if (from.fault.line)
        tn_inspection_find_bad_line(inspection, from.fault.severity, name, from.fault.line,
                                    from.fault.why);
}

static void collect(tn_inspection *inspection)
{
    if (!inspection->is_whole && tn_is_quick(inspection->options))
        return;
    const GArray *entries = tn_inspection_entries(inspection);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        const char *listed = algorithm_of_list(entry->name);
        const char *beside = listed ? NULL : algorithm_of_sidecar(entry->name);
        if ((!listed && !beside) || (entry->kind != TN_FILE && !entry->fault))
            continue;
        g_autofree char *subject =
            beside ? g_strndup(entry->name, strlen(entry->name) - strlen(beside) - 1) : NULL;
        if (listed || inspection->is_searched || inspection->wants(inspection, subject))
            collect_file(inspection, entry->name, listed ? listed : beside, subject);
    }
}

const tn_witness tn_checksums_witness = {.collect = collect, .applies_below = true};

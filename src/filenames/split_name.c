#include "filenames/split_name.h"

#include "base/path.h"
#include "container/container.h"
#include "filenames/words.h"
#include "shard/numbering.h"

#define GIVEN "split="

typedef enum { OTHER, TRAIN, HELD_OUT } meaning;

static size_t letters_of(tn_word word)
{
    size_t length = 0;
    while (length < word.length && g_ascii_isalpha(word.start[length]))
        length++;
    return length;
}

static bool is_one_of(const char *text, size_t length, const char *const *words)
{
    for (; *words; words++) {
        if (strlen(*words) == length && !g_ascii_strncasecmp(text, *words, length))
            return true;
    }
    return false;
}

/* That of test and test2017, but not of testimony. */
static meaning meaning_of(tn_word word)
{
    static const char *const held_out[] = {"test",       "validation", "valid",   "val",     "dev",
                                           "evaluation", "eval",       "heldout", "holdout", NULL};
    size_t length = letters_of(word);
    return is_one_of(word.start, length, (const char *const[]){"train", NULL}) ? TRAIN
           : is_one_of(word.start, length, held_out)                           ? HELD_OUT
                                                                               : OTHER;
}

static bool names_no_split(const char *text, size_t length)
{
    return !length ||
           is_one_of(text, length, (const char *const[]){"part", "shard", "chunk", "data", NULL});
}

/* The text words from `start` to `end`, each with the separator before it. */
static char *without_numbers(const char *start, const char *end)
{
    GString *text = g_string_new(NULL);
    for (tn_word word = {start}; tn_next_name_word(&word, end);) {
        if (word.kind == TN_TEXT_WORD)
            g_string_append_len(text, word.start - (text->len > 0),
                                (gssize)(word.length + (text->len > 0)));
    }
    return g_string_free(text, FALSE);
}

/* Where a name's shard number starts: the one before its total, or else the last that stands apart,
 * or else digits that end its last word. Without any, where its extension does. */
static const char *index_of(const char *name, const char *ending)
{
    tn_numbering at;
    if (tn_find_total(name, strlen(name), &at))
        return name + at.index;
    const char *apart = NULL;
    for (tn_word word = {name}; tn_next_name_word(&word, ending);)
        apart = word.kind == TN_NUMBER_WORD || (word.kind == TN_RANDOM_WORD && !apart) ? word.start
                                                                                       : apart;
    while (!apart && ending > name && tn_is_digit(ending[-1]))
        ending--;
    return apart ? apart : ending;
}

/* A word of a file's name, with those that _ joins to it, up to the next number. */
static char *joined_word(const char *name, tn_word word, const char *limit)
{
    const char *start = word.start;
    while (start > name && start[-1] != '-' && start[-1] != '.')
        start--;
    const char *end = word.start + word.length;
    while (*end == '_' && tn_next_name_word(&word, limit) && word.kind == TN_TEXT_WORD)
        end = word.start + word.length;
    return without_numbers(start, MIN(end, limit));
}

static char *split_word_of(const char *name, const char *ending, const char *index)
{
    tn_word last = {0};
    for (tn_word word = {name}; tn_next_name_word(&word, ending);)
        last = meaning_of(word) != OTHER ? word : last;
    return last.start ? joined_word(name, last, last.start < index ? index : ending) : NULL;
}

static char *other_word_of(const char *name, const char *index)
{
    tn_word last = {0};
    for (tn_word word = {name}; tn_next_name_word(&word, index);) {
        /* Whatever follows part-00007 tells of the job, as in Spark's names. */
        if (word.kind != TN_TEXT_WORD && last.start == name &&
            names_no_split(last.start, last.length))
            break;
        bool is_extension = word.start > name && word.start[-1] == '.' &&
                            tn_is_format_extension(word.start, word.length);
        last = word.kind == TN_TEXT_WORD && !is_extension ? word : last;
    }
    g_autofree char *text = last.start ? joined_word(name, last, index) : NULL;
    return text && !names_no_split(text, strlen(text)) ? g_steal_pointer(&text) : NULL;
}

/* What the directories on a path say. */
typedef struct {
    const char *given; /* after split= */
    const char *outermost, *nearest;
    bool ends_in_partition;
} directories;

static const char *end_of(const char *dir)
{
    return strchr(dir, '/');
}

static meaning meaning_of_dir(const char *dir)
{
    tn_word first = {dir};
    return tn_next_name_word(&first, end_of(dir)) ? meaning_of(first) : OTHER;
}

static directories read_directories(const char *relative)
{
    directories found = {0};
    for (const char *dir = relative, *end; (end = end_of(dir)); dir = end + 1) {
        found.ends_in_partition = memchr(dir, '=', (size_t)(end - dir));
        if (g_str_has_prefix(dir, GIVEN) && dir[strlen(GIVEN)] != '/')
            found.given = dir + strlen(GIVEN);
        if (found.ends_in_partition)
            continue;
        if (!found.outermost && meaning_of_dir(dir) != OTHER)
            found.outermost = dir;
        g_autofree char *text = without_numbers(dir, end);
        found.nearest = names_no_split(text, strlen(text)) ? found.nearest : dir;
    }
    return found;
}

char *tn_split_of_path(const char *relative, tn_split_source *source)
{
    directories dirs = read_directories(relative);
    *source = TN_BY_DIRECTORY;
    if (dirs.given)
        return g_strndup(dirs.given, (size_t)(end_of(dirs.given) - dirs.given));
    if (dirs.outermost)
        return without_numbers(dirs.outermost, end_of(dirs.outermost));
    const char *name = tn_path_name(relative);
    const char *ending = tn_format_ending(name);
    const char *index = index_of(name, ending);
    char *word = split_word_of(name, ending, index);
    /* The files of a partition have any names. */
    if (!word && !dirs.ends_in_partition)
        word = other_word_of(name, index);
    if (!word && dirs.nearest)
        return without_numbers(dirs.nearest, end_of(dirs.nearest));
    *source = word ? TN_BY_FILE_NAME : TN_BY_DEFAULT;
    return word ? word : g_strdup("train");
}

/* The last word that tells decides, as a dataset may itself be called test. */
static bool name_is_held_out(const char *name)
{
    static const char *const others[] = {"testset", "testing",  "testdata", "devset",
                                         "valset",  "validset", "evalset",  NULL};
    meaning last = OTHER;
    const char *end = name + strlen(name);
    for (tn_word word = {name}; tn_next_name_word(&word, end);) {
        meaning own = is_one_of(word.start, letters_of(word), others) ? HELD_OUT : meaning_of(word);
        last = own != OTHER ? own : last;
    }
    return last == HELD_OUT;
}

bool tn_is_held_out(const char *relative)
{
    const char *dir = relative;
    for (const char *end; (end = end_of(dir)); dir = end + 1) {
        const char *equals = memchr(dir, '=', (size_t)(end - dir));
        if (meaning_of_dir(equals ? equals + 1 : dir) == HELD_OUT)
            return true;
    }
    return name_is_held_out(dir);
}

char *tn_partitioned_dir(const char *relative)
{
    g_autoptr(GString) place = g_string_new(NULL);
    bool has_partition = false;
    for (const char *dir = relative, *end; (end = end_of(dir)); dir = end + 1) {
        if (memchr(dir, '=', (size_t)(end - dir)))
            has_partition = true;
        else
            g_string_append_len(place, dir, end - dir + 1);
    }
    return has_partition ? g_strdup(place->str) : NULL;
}

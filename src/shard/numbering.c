#include "shard/numbering.h"

enum { FEWEST_LETTERS = 2, MOST_LETTERS = 3 };

/* Where `word` starts if the text before `end` ends in it, in any case; or else SIZE_MAX. */
static size_t word_before(const char *path, size_t end, const char *word)
{
    size_t length = strlen(word);
    return end >= length && g_ascii_strncasecmp(path + end - length, word, length) == 0
               ? end - length
               : SIZE_MAX;
}

bool tn_follows_one_of(const char *path, size_t end, const char *const *words)
{
    end -= end && strchr("-_=", path[end - 1]);
    for (; *words; words++) {
        size_t start = word_before(path, end, *words);
        if (start != SIZE_MAX &&
            (!start || !g_ascii_isalpha(path[start - 1]) ||
             (g_ascii_islower(path[start - 1]) && g_ascii_isupper(path[start]))))
            return true;
    }
    return false;
}

static bool is_hash(const char *path, size_t at, size_t length, bool need_letter)
{
    if (length - at < TN_HASH_LENGTH || path[at] != '-')
        return false;
    for (size_t i = at + 1; i < at + TN_HASH_LENGTH; i++) {
        if (!tn_is_digit(path[i]) && (path[i] < 'a' || path[i] > 'f'))
            return false;
        need_letter &= tn_is_digit(path[i]);
    }
    return !need_letter &&
           (length - at == TN_HASH_LENGTH || !g_ascii_isalnum(path[at + TN_HASH_LENGTH]));
}

static bool index_before(const char *path, size_t end, tn_numbering *found)
{
    found->index = found->index_end = found->total_end = end;
    while (found->index > found->name && tn_is_digit(path[found->index - 1]))
        found->index--;
    return found->index < end && end - found->index <= TN_INDEX_DIGITS;
}

tn_shard_numbers tn_spell_numbers(uint64_t index, uint64_t total)
{
    tn_shard_numbers numbers;
    int width = tn_shard_width(total);
    g_snprintf(numbers.text, sizeof numbers.text, "-%0*" PRIu64 "-of-%0*" PRIu64, width, index,
               width, total);
    return numbers;
}

uint64_t tn_total_of(const char *path, const tn_numbering *at)
{
    if (!tn_has_total(at))
        return UINT64_MAX;
    return tn_number(path + at->total, at->spelling == TN_RANK_OF ? tn_skip_digits(path + at->total)
                                                                  : path + at->total_end);
}

uint64_t tn_index_of(const char *path, const tn_numbering *at)
{
    if (at->spelling != TN_LETTERS)
        return tn_number(path + at->index, path + at->index_end);
    uint64_t value = 0;
    for (size_t i = at->index; i < at->index_end; i++)
        value = value * 26 + (uint64_t)(path[i] - 'a');
    return value;
}

/* Where the number that starts at `start` ends; `start` if there is none, or it is too long. */
static size_t number_end(const char *path, size_t start, size_t length)
{
    size_t end = start;
    while (end < length && tn_is_digit(path[end]))
        end++;
    return end - start <= TN_INDEX_DIGITS ? end : start;
}

/* Reads an index and a total around the "of" at `of`. */
static bool read_of(const char *path, size_t length, size_t of, tn_numbering *found)
{
    static const char *const words[] = {"part", "shard", NULL};
    char mark = path[of - 1];
    bool is_spaced = (mark == '-' || mark == '_') && path[of + 2] == mark;
    found->total = of + 2 + is_spaced;
    size_t end = number_end(path, found->total, length);
    if (end == found->total || !index_before(path, of - is_spaced, found) ||
        (!is_spaced && !tn_follows_one_of(path, found->index, words)))
        return false;
    found->total_end = end;
    found->spelling = is_spaced ? TN_OF : TN_PART_OF;
    found->has_hash = is_hash(path, end, length, false);
    return true;
}

/* Reads a world size that ends at `end`, and the rank after it, which must not end the name. */
static bool read_rank(const char *path, size_t length, size_t end, tn_numbering *found)
{
    static const char rank[] = "_rank_";
    size_t index = end + strlen(rank);
    if (index >= length || memcmp(path + end, rank, strlen(rank)) != 0 ||
        !index_before(path, end, found) ||
        word_before(path, found->index, "world_size_") == SIZE_MAX)
        return false;
    found->total = found->index;
    found->index = index;
    found->index_end = found->total_end = number_end(path, index, length);
    if (found->index_end == index || found->index_end == length)
        return false;
    found->spelling = TN_RANK_OF;
    return true;
}

bool tn_find_total(const char *path, size_t length, tn_numbering *found)
{
    const char *slash = memrchr(path, '/', length);
    *found = (tn_numbering){.name = slash ? (size_t)(slash - path) + 1 : 0};
    for (size_t at = length; at-- > found->name + 3;) {
        if (path[at - 1] == 'f' && path[at - 2] == 'o' && read_of(path, length, at - 2, found))
            return true;
    }
    for (const char *mark = path + found->name;
         (mark = memchr(mark, '_', (size_t)(path + length - mark))); mark++) {
        if (read_rank(path, length, (size_t)(mark - path), found))
            return true;
    }
    return false;
}

/* The letters that split(1) appends. Three must start with a, or ".partial" would be a piece. */
static bool find_letters(const char *path, size_t length, tn_numbering *found)
{
    for (size_t count = FEWEST_LETTERS; count <= MOST_LETTERS; count++) {
        size_t index = length - count;
        if (length <= found->name + count || !g_ascii_islower(path[index]) ||
            !g_ascii_islower(path[length - 1]) || !g_ascii_islower(path[length - 2]))
            return false;
        size_t word_end = index - (path[index - 1] == '-' || path[index - 1] == '_');
        if (word_before(path, word_end, ".part") != SIZE_MAX &&
            (count == FEWEST_LETTERS || path[index] == 'a')) {
            *found = (tn_numbering){found->name, index, length, 0, length, TN_LETTERS};
            return true;
        }
    }
    return false;
}

bool tn_ends_in_step(const char *path, size_t length)
{
    static const char *const words[] = {"ckpt",  "checkpoint", "step",      "steps",
                                        "epoch", "iter",       "iteration", NULL};
    return tn_follows_one_of(path, length, words);
}

bool tn_is_rank_file(const char *name)
{
    if (!g_str_has_prefix(name, "__"))
        return false;
    size_t length = strlen(name);
    size_t rank_end = number_end(name, 2, length);
    if (rank_end == 2 || name[rank_end] != '_')
        return false;
    size_t end = number_end(name, rank_end + 1, length);
    return end > rank_end + 1 && tn_equal(name + end, ".distcp");
}

bool tn_find_any_marked_index(const char *path, size_t length, tn_numbering *found)
{
    if (tn_find_total(path, length, found) || find_letters(path, length, found))
        return true;
    /* Without a total, 16 digits are more likely a time, and a hash must end the name. */
    size_t end = tn_extension_start(path, found->name, length);
    found->has_hash = end > found->name + TN_HASH_LENGTH &&
                      is_hash(path, end - TN_HASH_LENGTH, length, true) &&
                      index_before(path, end - TN_HASH_LENGTH, found);
    return found->has_hash;
}

bool tn_find_marked_index(const char *path, size_t length, tn_numbering *found)
{
    return tn_find_any_marked_index(path, length, found) &&
           (found->spelling == TN_OF || found->has_hash);
}

size_t tn_extension_start(const char *path, size_t name, size_t length)
{
    size_t start = length;
    for (size_t at = length; at-- > name + 1;) {
        bool has_next = at + 1 < length;
        if (path[at] == '.' && at + 5 < length && memcmp(path + at, ".part", 5) == 0 &&
            tn_is_digit(path[at + 5]))
            break;
        if (path[at] == '.' && has_next && g_ascii_isalpha(path[at + 1]))
            start = at;
        else if (!g_ascii_isalnum(path[at]) &&
                 !(path[at] == '_' && has_next && g_ascii_isalpha(path[at + 1])))
            break;
    }
    return start;
}

bool tn_next_digits(const char *path, size_t limit, size_t *start, size_t *end)
{
    for (size_t at = *end; at < limit; at++) {
        size_t first = at;
        while (at < limit && tn_is_digit(path[at]))
            at++;
        if (at > first && at - first <= TN_INDEX_DIGITS) {
            *start = first;
            *end = at;
            return true;
        }
    }
    return false;
}

char *tn_skeleton_of(const char *path)
{
    GString *skeleton = g_string_new(NULL);
    for (; *path; path = MAX(tn_skip_digits(path), path + 1))
        g_string_append_c(skeleton, tn_is_digit(*path) ? '0' : *path);
    return g_string_free(skeleton, FALSE);
}

#include "shard/numbering.h"

enum { OF_LENGTH = 4 };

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
    return tn_has_total(at) ? tn_number(path + at->index_end + OF_LENGTH, path + at->total_end)
                            : UINT64_MAX;
}

bool tn_find_total(const char *path, size_t length, tn_numbering *found)
{
    const char *slash = memrchr(path, '/', length);
    *found = (tn_numbering){.name = slash ? (size_t)(slash - path) + 1 : 0};
    for (size_t total = length; total-- > found->name + OF_LENGTH;) {
        const char *of = path + total - OF_LENGTH;
        if (of[2] != 'f' ||
            (memcmp(of, "-of-", OF_LENGTH) != 0 && memcmp(of, "_of_", OF_LENGTH) != 0))
            continue;
        size_t end = total;
        while (end < length && tn_is_digit(path[end]))
            end++;
        if (end > total && end - total <= TN_INDEX_DIGITS &&
            index_before(path, total - OF_LENGTH, found)) {
            found->total_end = end;
            found->has_hash = is_hash(path, end, length, false);
            return true;
        }
    }
    return false;
}

bool tn_find_marked_index(const char *path, size_t length, tn_numbering *found)
{
    if (tn_find_total(path, length, found))
        return true;
    /* Without a total, 16 digits are more likely a time, and a hash must end the name. */
    size_t end = tn_extension_start(path, found->name, length);
    found->has_hash = end > found->name + TN_HASH_LENGTH &&
                      is_hash(path, end - TN_HASH_LENGTH, length, true) &&
                      index_before(path, end - TN_HASH_LENGTH, found);
    return found->has_hash;
}

size_t tn_extension_start(const char *path, size_t name, size_t length)
{
    size_t start = length;
    for (size_t at = length; at-- > name + 1;) {
        bool has_next = at + 1 < length;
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

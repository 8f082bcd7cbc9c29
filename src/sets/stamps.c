#include "sets/stamps.h"

#include "shard/numbering.h"

enum { UUID_LENGTH = 36, UUID_FIRST_DASH = 8, TIME_LENGTH = 14 };

bool tn_is_time(const char *digits, size_t length)
{
    return length == TIME_LENGTH && (memcmp(digits, "19", 2) == 0 || memcmp(digits, "20", 2) == 0);
}

static bool is_uuid(const char *text)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; i < UUID_LENGTH; i++) {
        if (form[i] == '-' ? text[i] != '-' : !g_ascii_isxdigit(text[i]))
            return false;
    }
    return true;
}

static bool mask_uuids(char *path, size_t name, size_t length)
{
    bool found = false;
    for (size_t at = name; at + UUID_LENGTH <= length; at++) {
        size_t end = at + UUID_LENGTH;
        if (path[at + UUID_FIRST_DASH] == '-' && is_uuid(path + at) &&
            (at == name || !g_ascii_isalnum(path[at - 1])) &&
            (end == length || !g_ascii_isalnum(path[end]))) {
            memset(path + at, '*', UUID_LENGTH);
            found = true;
        }
    }
    return found;
}

bool tn_mask_stamps(char *path, size_t name, size_t length, bool with_times)
{
    size_t limit = tn_extension_start(path, name, length);
    bool found = mask_uuids(path, name, length);
    bool has_time = false;
    bool has_other = false;
    for (size_t start, end = name; with_times && tn_next_digits(path, limit, &start, &end);)
        *(tn_is_time(path + start, end - start) ? &has_time : &has_other) = true;
    if (!has_time || !has_other)
        return found;
    for (size_t start, end = name; tn_next_digits(path, limit, &start, &end);) {
        if (tn_is_time(path + start, end - start))
            memset(path + start, '*', TIME_LENGTH);
    }
    return true;
}

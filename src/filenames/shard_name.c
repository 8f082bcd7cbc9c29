#include "filenames/shard_name.h"

#include "base/path.h"
#include "filenames/split_name.h"
#include "filenames/words.h"

bool tn_is_numbered(const char *name)
{
    const char *ending = tn_format_ending(name);
    for (tn_word word = {name}; tn_next_name_word(&word, ending);) {
        if (word.kind != TN_TEXT_WORD)
            return true;
    }
    return ending > name && tn_is_digit(ending[-1]);
}

bool tn_is_named_as_split(const char *path)
{
    tn_split_source source;
    g_autofree char *split = tn_split_of_path(path, &source);
    return tn_is_held_out(path) || (source != TN_BY_DEFAULT && g_str_has_prefix(split, "train"));
}

bool tn_may_be_loose_shard(const char *path)
{
    const char *name = tn_path_name(path);
    bool may_be_read = false;
    for (const tn_container *const *row = tn_containers; !may_be_read && *row; row++)
        may_be_read = !(*row)->starts && tn_has_possible_extension(*row, name);
    return may_be_read && (tn_is_numbered(name) || tn_is_named_as_split(name));
}

bool tn_is_likely_shard(const char *path)
{
    static const char *const words[] = {"part", "shard", "chunk",      "train",
                                        "test", "val",   "validation", NULL};
    if (tn_is_shard_name(path))
        return true;
    const char *name = tn_path_name(path);
    size_t start, end = 0;
    bool follows_word = false;
    while (!follows_word && tn_next_digits(name, strlen(name), &start, &end))
        follows_word = tn_follows_one_of(name, start - (start && name[start - 1] == '.'), words);
    return follows_word && tn_may_be_loose_shard(name);
}

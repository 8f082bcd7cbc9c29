/* Walking through the words that a pattern's braces give, in order and in constant memory. */
#ifndef TN_PATTERN_WORDS_H
#define TN_PATTERN_WORDS_H

#include "pattern/pattern.h"
#include "shard/paths.h"

/* One word, before its @ and wildcards are applied. */
typedef struct {
    char *text;
    size_t length;
    size_t shards_at;     /* where an @N or @* that counts stands in the text */
    size_t shards_length; /* 0 if there is none */
    uint64_t shards;      /* TFDSNAME_UNKNOWN for @* */
} tn_word;

typedef struct {
    const tn_program *program;
    uint32_t item;      /* the first token of the current item */
    uint32_t end;       /* its TN_END */
    GArray *choices;    /* what was chosen at each group and range on the way through it */
    size_t range_start; /* where the last range stands in the word */
    size_t range_end;
} tn_words;

void tn_words_start(tn_words *words, const tn_program *program);
void tn_words_clear(tn_words *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_words, tn_words_clear)

/* Bytes enough for a word with its backslashes, and the numbers of an @*. */
#define TN_RAW_WORD_MAX (2 * TFDSNAME_TEXT_MAX + 64)

/* Spells the current word into word->text: as a path, or `raw`, with its backslashes. */
void tn_words_spell(tn_words *words, bool raw, tn_word *word);

/* Finishes a run whose path is the word just spelled. With `ahead`, it takes in the words after it
 * that only count up. Returns how many words it covers. */
uint64_t tn_words_run(const tn_words *words, const tn_word *word, bool ahead, tn_run *run);

/* Moves past `count` words, and says whether there is another. */
bool tn_words_advance(tn_words *words, uint64_t count);

/* Turns the word's @ into -00000-of-0000N, and returns where the index ends. */
size_t tn_word_apply_shards(tn_word *word);

#endif

#include "pattern/words.h"

#include "base/limits.h"
#include "base/number.h"

typedef struct {
    uint32_t token;
    uint32_t value; /* a range's place, or the token that starts a group's alternative */
} choice;

void tn_words_start(tn_words *words, const tn_program *program)
{
    if (!words->choices)
        words->choices = g_array_new(FALSE, FALSE, sizeof(choice));
    g_array_set_size(words->choices, 0);
    words->program = program;
    words->item = 0;
}

void tn_words_clear(tn_words *words)
{
    g_clear_pointer(&words->choices, g_array_unref);
}

/* The choice made at this token before, or else the first one. */
static uint32_t choose(tn_words *words, guint *seen, uint32_t token, uint32_t first)
{
    if (*seen == words->choices->len)
        g_array_append_vals(words->choices, &(choice){token, first}, 1);
    return g_array_index(words->choices, choice, (*seen)++).value;
}

static void put_range(tn_buffer *out, const tn_range *range, uint32_t place)
{
    int64_t value = range->first + range->step * place;
    if (range->is_letters) {
        tn_put(out, &(char){(char)(value < 26 ? 'A' + value : 'a' + value - 26)}, 1);
        return;
    }
    tn_put(out, "-", value < 0);
    tn_put_number(out, (uint64_t)ABS(value), (int)range->width - (value < 0));
}

static void count_shards(tn_word *word, const tn_program *program, const tn_token *token,
                         size_t end)
{
    const char *text = program->text + token->at;
    word->shards_at = end - token->size;
    word->shards_length = token->size;
    word->shards = text[1] == '*' ? TFDSNAME_UNKNOWN : tn_number(text + 1, text + token->size);
}

void tn_words_spell(tn_words *words, bool raw, tn_word *word)
{
    const tn_program *program = words->program;
    tn_buffer out = {word->text, raw ? TN_RAW_WORD_MAX : TFDSNAME_TEXT_MAX + 1, 0};
    uint32_t closes[TN_MAX_BRACE_DEPTH] = {0};
    size_t depth = 0;
    guint seen = 0;
    size_t first_escape = SIZE_MAX;
    const tn_token *pending = NULL; /* an @ that nothing has followed yet */
    word->shards_length = 0;
    words->range_start = words->range_end = 0;

    uint32_t i = words->item;
    for (; program->tokens[i].kind != TN_END; i++) {
        const tn_token *token = &program->tokens[i];
        if (token->kind == TN_OPEN) {
            closes[depth++] = token->at;
            i = choose(words, &seen, i, i);
        } else if (token->kind == TN_COMMA || token->kind == TN_CLOSE) {
            i = closes[--depth];
        } else if (token->kind == TN_RANGE) {
            words->range_start = out.length;
            put_range(&out, &program->ranges[token->at], choose(words, &seen, i, 0));
            words->range_end = out.length;
            pending = NULL;
        } else {
            const char *text = program->text + token->at;
            if (pending && *text == '.')
                count_shards(word, program, pending, out.length);
            if (word->shards_length && memchr(text, '/', token->size))
                word->shards_length = 0;
            if (token->kind == TN_ESCAPED)
                first_escape = MIN(first_escape, out.length);
            tn_put(&out, "\\", raw && token->kind == TN_ESCAPED);
            tn_put(&out, text, token->size);
            size_t opaque =
                token->kind == TN_SHARDS && text[1] == '*' ? tn_opaque_length(word->text) : 0;
            pending = token->kind == TN_SHARDS && (!opaque || first_escape < opaque) ? token : NULL;
        }
    }
    if (pending)
        count_shards(word, program, pending, out.length);
    words->end = i;
    word->length = tn_finish(&out);
}

size_t tn_word_apply_shards(tn_word *word)
{
    tn_shard_numbers numbers = tn_spell_numbers(0, word->shards);
    size_t length = strlen(numbers.text);
    char *at = word->text + word->shards_at;
    memmove(at + length, at + word->shards_length, strlen(at + word->shards_length) + 1);
    memcpy(at, numbers.text, length);
    word->length += length - word->shards_length;
    return word->shards_at + 1 + (size_t)tn_shard_width(word->shards);
}

/* How many values from the current one count up without getting wider. */
static uint64_t range_ahead(const tn_range *range, uint32_t place, size_t width)
{
    int64_t value = range->first + range->step * place;
    if (range->is_letters || range->step < 0 || value < 0)
        return 1;
    uint64_t too_wide = 1;
    for (size_t i = 0; i < MIN(width, 20); i++)
        too_wide = tn_multiply(too_wide, 10);
    return MIN(range->count - place, (too_wide - 1 - (uint64_t)value) / (uint64_t)range->step + 1);
}

uint64_t tn_words_run(const tn_words *words, const tn_word *word, bool ahead, tn_run *run)
{
    run->count = run->step = 1;
    run->digits_start = words->range_start;
    run->digits_end = words->range_end;
    run->length = word->length;
    if (word->shards_length && word->shards != TFDSNAME_UNKNOWN) {
        tn_word numbered = *word;
        run->digits_start = word->shards_at + 1;
        run->digits_end = tn_word_apply_shards(&numbered);
        run->length = numbered.length;
        run->count = word->shards;
        return 1;
    }
    if (!ahead || !words->choices->len)
        return 1;
    choice last = g_array_index(words->choices, choice, words->choices->len - 1);
    const tn_token *token = &words->program->tokens[last.token];
    if (token->kind == TN_RANGE) {
        const tn_range *range = &words->program->ranges[token->at];
        run->count = range_ahead(range, last.value, words->range_end - words->range_start);
        run->step = (uint64_t)ABS(range->step);
    }
    return run->count;
}

bool tn_words_advance(tn_words *words, uint64_t count)
{
    const tn_program *program = words->program;
    for (GArray *choices = words->choices; choices->len; count = 1) {
        choice *last = &g_array_index(choices, choice, choices->len - 1);
        const tn_token *token = &program->tokens[last->token];
        if (token->kind == TN_RANGE) {
            last->value += (uint32_t)count;
            if (last->value < program->ranges[token->at].count)
                return true;
        } else {
            last->value = program->tokens[last->value].size;
            if (program->tokens[last->value].kind == TN_COMMA)
                return true;
        }
        g_array_set_size(choices, choices->len - 1);
    }
    words->item = words->end + 1;
    return words->item < program->token_count;
}

/* libyaml's events become a tree that has only the keys we use. An alias is a pointer into that
 * tree and a merge copies a few pointers, so neither makes it outgrow the text. */
#include "card/card.h"

#include <tfdsname/common.h>
#include <yaml.h>

#include "base/error.h"
#include "base/json.h"
#include "base/library.h"
#include "base/text.h"

#define FUNCTIONS(F)                \
    F(yaml_parser_initialize)       \
    F(yaml_parser_set_input_string) \
    F(yaml_parser_parse) F(yaml_event_delete) F(yaml_parser_delete)
TN_LIBRARY(yaml, FUNCTIONS)

enum { MOST_DEPTH = 200, MOST_NODES = 1000000, MOST_NAME = 255, SPARE_STEPS = 10000 };

enum {
    CONFIGS,
    CONFIG_NAME,
    DATA_FILES,
    DATA_DIR,
    DEFAULT,
    FILTERS,
    SPLIT,
    PATH,
    INFO,
    SPLITS,
    NAME,
    EXAMPLES,
    COLUMN_NAMES,
    NAMES,
    SEP,
    DELIMITER,
    MERGE,
    KEY_COUNT
};
static const char *const keys[KEY_COUNT] = {
    "configs",      "config_name", "data_files",   "data_dir",  "default", "filters",
    "split",        "path",        "dataset_info", "splits",    "name",    "num_examples",
    "column_names", "names",       "sep",          "delimiter", "<<"};

typedef struct node {
    const char *text; /* of a scalar other than null */
    GPtrArray *items; /* of a list */
    bool is_map;
    /* Those of a list are what merging it would give. */
    const struct node *members[KEY_COUNT];
} node;

typedef struct {
    const yaml_functions *yaml;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t first_line; /* of the YAML, in the file */
    GPtrArray *nodes;
    GHashTable *anchors;
    size_t steps; /* that are left for following lists, which aliases can repeat */
    tn_card *card;
    tfdsname_error **error;
} reading;

static const node nothing;

static void node_free(void *data)
{
    g_clear_pointer(&((node *)data)->items, g_ptr_array_unref);
    g_free(data);
}

static bool fail_at(const reading *r, yaml_mark_t mark, const char *problem)
{
    return tn_fail(r->error, TFDSNAME_ERROR_METADATA, "line %zu of its YAML head: %s",
                   r->first_line + mark.line, problem);
}

static bool next_event(reading *r)
{
    r->yaml->yaml_event_delete(&r->event);
    if (r->yaml->yaml_parser_parse(&r->parser, &r->event))
        return true;
    const char *problem = r->parser.problem ? r->parser.problem : "out of memory";
    return r->parser.error == YAML_SCANNER_ERROR || r->parser.error == YAML_PARSER_ERROR
               ? fail_at(r, r->parser.problem_mark, problem)
               : tn_fail(r->error, TFDSNAME_ERROR_METADATA, "its YAML head has %s", problem);
}

static void merge(node *into, const node *from)
{
    for (int key = 0; from && key < MERGE; key++)
        into->members[key] = into->members[key] ? into->members[key] : from->members[key];
}

static const node *read_node(reading *r, bool is_wanted, int depth);

/* Gives KEY_COUNT for a key that we don't use, and -1 on failure. */
static int read_key(reading *r, int depth)
{
    const char *text = (const char *)r->event.data.scalar.value;
    if (r->event.type != YAML_SCALAR_EVENT || r->event.data.scalar.anchor) {
        const node *key = read_node(r, false, depth);
        if (!key)
            return -1;
        text = key->text;
    }
    int key = 0;
    while (key < KEY_COUNT && !(text && *text == *keys[key] && tn_equal(text, keys[key])))
        key++;
    return key;
}

/* `into` is NULL in these two if the node is not kept. */
static bool read_map(reading *r, node *into, int depth)
{
    while (next_event(r)) {
        if (r->event.type == YAML_MAPPING_END_EVENT)
            return true;
        int key = read_key(r, depth);
        bool is_wanted = into && key != KEY_COUNT;
        const node *value = key >= 0 && next_event(r) ? read_node(r, is_wanted, depth) : NULL;
        if (!value)
            return false;
        if (is_wanted && key == MERGE)
            merge(into, value);
        else if (is_wanted)
            into->members[key] = value;
    }
    return false;
}

static bool read_list(reading *r, node *into, int depth)
{
    while (next_event(r)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const node *item = read_node(r, into, depth);
        if (!item)
            return false;
        if (into) {
            g_ptr_array_add(into->items, (node *)item);
            merge(into, item);
        }
    }
    return false;
}

static bool read_scalar(const reading *r, node *into)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)r->event.data.scalar.value;
    if (into && strlen(text) != r->event.data.scalar.length)
        return fail_at(r, r->event.start_mark, "found a NUL in a string");
    if (into && !(r->event.data.scalar.plain_implicit && g_strv_contains(nulls, text)))
        into->text = g_string_chunk_insert(r->card->strings, text);
    return true;
}

/* Reads the node that starts with the current event. Gives NULL on failure. */
static const node *read_node(reading *r, bool is_wanted, int depth)
{
    const yaml_event_t *event = &r->event;
    if (event->type == YAML_ALIAS_EVENT) {
        const node *target = g_hash_table_lookup(r->anchors, event->data.alias.anchor);
        if (!target)
            fail_at(r, event->start_mark, "found an alias without a finished anchor before it");
        return target;
    }
    if (depth == MOST_DEPTH || r->nodes->len == MOST_NODES) {
        fail_at(r, event->start_mark, "it is over the limit of 200 levels or 1 million values");
        return NULL;
    }
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
    g_autofree char *anchor = g_strdup((const char *)(is_map    ? event->data.mapping_start.anchor
                                                      : is_list ? event->data.sequence_start.anchor
                                                                : event->data.scalar.anchor));
    node *made = is_wanted || anchor ? g_new0(node, 1) : NULL;
    if (made) {
        made->is_map = is_map;
        made->items = is_list ? g_ptr_array_new() : NULL;
        g_ptr_array_add(r->nodes, made);
    }
    if (!(is_map    ? read_map(r, made, depth + 1)
          : is_list ? read_list(r, made, depth + 1)
                    : read_scalar(r, made)))
        return NULL;
    if (anchor)
        g_hash_table_insert(r->anchors, g_steal_pointer(&anchor), made);
    return made ? made : &nothing;
}

static const node *read_document(reading *r)
{
    const node *root = &nothing;
    while (root && next_event(r)) {
        if (r->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (r->event.type == YAML_DOCUMENT_START_EVENT)
            root = next_event(r) ? read_node(r, true, 0) : NULL;
    }
    return NULL;
}

static const node *member(const node *map, int key)
{
    return map->is_map && map->members[key] ? map->members[key] : &nothing;
}

/* A card may give one item in place of a list. */
static guint item_count(const node *list)
{
    return list->items ? list->items->len : list->text || list->is_map;
}

static const node *item_at(const node *list, guint i)
{
    return list->items ? list->items->pdata[i] : list;
}

static bool spend(reading *r, const node *list)
{
    if (item_count(list) > r->steps)
        return tn_fail(r->error, TFDSNAME_ERROR_METADATA,
                       "its aliases repeat more values than its YAML head has bytes");
    r->steps -= item_count(list);
    return true;
}

static bool is_name(const char *name)
{
    return name && strnlen(name, MOST_NAME + 1) <= MOST_NAME && tn_is_all(name, TN_PRINTABLE);
}

static const char *need_name(const reading *r, const node *map, int key)
{
    const char *name = member(map, key)->text;
    if (is_name(name))
        return name;
    tn_fail(r->error, TFDSNAME_ERROR_METADATA, "each of %s must have a name for %s",
            keys[key == SPLIT ? DATA_FILES : CONFIGS], keys[key]);
    return NULL;
}

static bool add_split(reading *r, tn_card_config *config, const char *name, const node *patterns)
{
    if (!name || !spend(r, patterns))
        return false;
    tn_card_split split = {name, g_ptr_array_new(), TFDSNAME_UNKNOWN};
    g_array_append_val(config->splits, split);
    for (guint i = 0; i < item_count(patterns) && item_at(patterns, i)->text; i++)
        g_ptr_array_add(split.patterns, (char *)item_at(patterns, i)->text);
    return (split.patterns->len && split.patterns->len == item_count(patterns)) ||
           tn_fail(r->error, TFDSNAME_ERROR_METADATA,
                   "the split '%s' of the config '%s' must have a pattern, or a list of them", name,
                   config->name);
}

int tn_compare_card_splits(const void *a, const void *b)
{
    return strcmp(((const tn_card_split *)a)->name, ((const tn_card_split *)b)->name);
}

static bool add_splits(reading *r, tn_card_config *config, const node *files)
{
    if (!item_count(files))
        return true;
    if (!item_at(files, 0)->is_map)
        return add_split(r, config, "train", files);
    for (guint i = 0; i < item_count(files); i++) {
        const node *item = item_at(files, i);
        if (!add_split(r, config, need_name(r, item, SPLIT), member(item, PATH)))
            return false;
    }
    g_array_sort(config->splits, tn_compare_card_splits);
    for (guint i = 1; i < config->splits->len; i++) {
        const tn_card_split *split = &g_array_index(config->splits, tn_card_split, i);
        if (tn_equal(split->name, split[-1].name))
            return tn_fail(r->error, TFDSNAME_ERROR_METADATA,
                           "the config '%s' has the split '%s' twice", config->name, split->name);
    }
    return true;
}

static void split_clear(void *split)
{
    g_ptr_array_unref(((tn_card_split *)split)->patterns);
}

static void config_free(void *config)
{
    g_array_unref(((tn_card_config *)config)->splits);
    g_free(config);
}

/* By YAML 1.1, which PyYAML reads. */
static bool is_true(const char *text)
{
    static const char *const words[] = {"true", "yes", "on", "1"};
    for (size_t i = 0; text && i < G_N_ELEMENTS(words); i++) {
        if (!g_ascii_strcasecmp(text, words[i]))
            return true;
    }
    return false;
}

/* pandas takes a backslash and a t for a tab too. */
static bool is_odd_separator(const char *text)
{
    static const char *const usual[] = {",", ";", "\t", "\\t", "|", NULL};
    return text && !g_strv_contains(usual, text);
}

static bool add_config(reading *r, const node *item)
{
    const char *name = need_name(r, item, CONFIG_NAME);
    if (!name)
        return false;
    const node *dir = member(item, DATA_DIR);
    if (dir->items || dir->is_map)
        return tn_fail(r->error, TFDSNAME_ERROR_METADATA,
                       "the data_dir of the config '%s' must be a path", name);
    tn_card_config *config = g_new(tn_card_config, 1);
    *config = (tn_card_config){
        .name = name,
        .data_dir = dir->text && *dir->text ? dir->text : NULL,
        .is_default = tn_equal(name, "default") || is_true(member(item, DEFAULT)->text),
        .has_filters = item_count(member(item, FILTERS)),
        .has_odd_separator = is_odd_separator(member(item, SEP)->text) ||
                             is_odd_separator(member(item, DELIMITER)->text),
        .names_columns = item_count(member(item, COLUMN_NAMES)) || item_count(member(item, NAMES)),
        .needs_inference = !item_count(member(item, DATA_FILES)),
        .splits = g_array_new(FALSE, FALSE, sizeof(tn_card_split))};
    g_array_set_clear_func(config->splits, split_clear);
    /* Of two with one name the last counts, as in datasets. */
    g_hash_table_replace(r->card->by_name, (char *)name, config);
    return add_splits(r, config, member(item, DATA_FILES));
}

/* Without data_files, only the counts say which splits a config should have. */
static void add_counted_splits(tn_card_config *config, const node *splits)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < item_count(splits); i++) {
        const char *name = member(item_at(splits, i), NAME)->text;
        if (!is_name(name) || !g_hash_table_add(seen, (char *)name))
            continue;
        tn_card_split split = {name, g_ptr_array_new(), TFDSNAME_UNKNOWN};
        g_array_append_val(config->splits, split);
    }
    g_array_sort(config->splits, tn_compare_card_splits);
}

static bool add_counts(reading *r, const node *info)
{
    const char *name = member(info, CONFIG_NAME)->text;
    if (name && strnlen(name, MOST_NAME + 1) > MOST_NAME)
        return true;
    tn_card_config *config = !name && r->card->configs->len == 1
                                 ? r->card->configs->pdata[0]
                                 : g_hash_table_lookup(r->card->by_name, name ? name : "default");
    const node *splits = member(info, SPLITS);
    if (!spend(r, splits))
        return false;
    if (config && !config->splits->len)
        add_counted_splits(config, splits);
    for (guint i = 0; config && i < item_count(splits); i++) {
        tn_card_split wanted = {member(item_at(splits, i), NAME)->text};
        const char *count = member(item_at(splits, i), EXAMPLES)->text;
        guint at;
        guint64 examples;
        if (wanted.name && count && strnlen(count, MOST_NAME) < MOST_NAME &&
            g_array_binary_search(config->splits, &wanted, tn_compare_card_splits, &at) &&
            g_ascii_string_to_unsigned(count, 10, 0, INT64_MAX, &examples, NULL))
            g_array_index(config->splits, tn_card_split, at).examples = examples;
    }
    return true;
}

static int compare_configs(const void *a, const void *b)
{
    return strcmp((*(tn_card_config *const *)a)->name, (*(tn_card_config *const *)b)->name);
}

static bool add_configs(reading *r, const node *root)
{
    const node *configs = member(root, CONFIGS);
    bool names_files = false;
    for (guint i = 0; i < item_count(configs); i++) {
        const node *item = item_at(configs, i);
        names_files |= item_count(member(item, DATA_FILES)) || item_count(member(item, DATA_DIR)) ||
                       item_count(member(item, FILTERS));
    }
    if (!names_files)
        return true;
    for (guint i = 0; i < item_count(configs); i++) {
        if (!add_config(r, item_at(configs, i)))
            return false;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, r->card->by_name);
    for (void *config; g_hash_table_iter_next(&each, NULL, &config);)
        g_ptr_array_add(r->card->configs, config);
    g_ptr_array_sort(r->card->configs, compare_configs);
    for (guint i = 0; i < item_count(member(root, INFO)); i++) {
        if (!add_counts(r, item_at(member(root, INFO), i)))
            return false;
    }
    return true;
}

static bool read_head(tn_card *card, const char *head, size_t length, size_t first_line,
                      tfdsname_error **error)
{
    reading r = {.yaml = load_yaml(error),
                 .first_line = first_line,
                 .steps = length + SPARE_STEPS,
                 .card = card,
                 .error = error};
    if (!r.yaml)
        return false;
    if (!r.yaml->yaml_parser_initialize(&r.parser))
        return tn_fail_memory(error, "the card");
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GHashTable) anchors = tn_text_set_new();
    r.nodes = nodes;
    r.anchors = anchors;
    r.yaml->yaml_parser_set_input_string(&r.parser, (const unsigned char *)head, length);
    const node *root = read_document(&r);
    r.yaml->yaml_event_delete(&r.event);
    r.yaml->yaml_parser_delete(&r.parser);
    return root && add_configs(&r, root);
}

/* Whether a line is `---`. The text has a NUL at `end`. */
static bool is_fence(const char *line, const char *end)
{
    if (!g_str_has_prefix(line, "---"))
        return false;
    line += 3 + strspn(line + 3, " \t");
    return line == end || *line == '\r' || *line == '\n';
}

/* This must work on a head that does not parse. Dashes stand before it, and a NUL after it. */
static bool has_configs_key(const char *head, size_t size)
{
    size_t length = strlen(keys[CONFIGS]);
    const char *end = head + size;
    for (const char *at = head; (at = memmem(at, (size_t)(end - at), keys[CONFIGS], length));
         at += length) {
        const char *before = at - 1;
        while (before > head && *before && strchr(" \t\"'", *before))
            before--;
        const char *after = at + length + strspn(at + length, " \t\"'");
        bool starts_line = *before == '\n' || *before == '\r';
        if (*after == ':' ? starts_line || *before == '{' || *before == ','
                          : at[-1] == '\n' && (*after == '\n' || *after == '\r'))
            return true;
    }
    return false;
}

static bool read_card(tn_card *card, const char *text, size_t length, tfdsname_error **error)
{
    const char *end = text + length;
    const char *head = text + tn_utf8_mark(text, length);
    head += strspn(head, " \t\r\n");
    if (!is_fence(head, end))
        return true;
    head += 3;
    head += strspn(head, " \t");
    const char *close = head;
    while ((close = memmem(close, (size_t)(end - close), "---", 3)) &&
           !((close[-1] == '\n' || close[-1] == '\r') && is_fence(close, end)))
        close += 3;
    size_t size = (size_t)((close ? close : end) - head);
    if (!has_configs_key(head, size))
        return true;
    return close ? read_head(card, head, size, 1 + tn_count_byte(text, (size_t)(head - text), '\n'),
                             error)
                 : tn_fail(error, TFDSNAME_ERROR_METADATA, "no line of --- ends its YAML head");
}

tn_card *tn_card_parse(const char *text, size_t length, tfdsname_error **error)
{
    g_autoptr(tn_card) card = g_new(tn_card, 1);
    *card = (tn_card){.configs = g_ptr_array_new(),
                      .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, config_free),
                      .strings = g_string_chunk_new(4096)};
    g_autofree char *converted = NULL;
    if (tn_has_utf16_mark(text, length)) {
        /* Of a damaged text, the part before the damage shows whether it is a card. */
        size_t sound = 0;
        size_t size = 0;
        converted = g_convert(text, (gssize)length, "UTF-8", "UTF-16", &sound, &size, NULL);
        if (!converted)
            converted = g_convert(text, (gssize)sound, "UTF-8", "UTF-16", NULL, &size, NULL);
        if (!converted) {
            tn_fail(error, TFDSNAME_ERROR_METADATA, "it starts as UTF-16, but is not");
            return NULL;
        }
        text = converted;
        length = size;
    }
    return read_card(card, text, length, error) ? g_steal_pointer(&card) : NULL;
}

void tn_card_free(tn_card *card)
{
    if (!card)
        return;
    g_ptr_array_unref(card->configs);
    g_hash_table_unref(card->by_name);
    g_string_chunk_free(card->strings);
    g_free(card);
}

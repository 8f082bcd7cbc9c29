/* A checkpoint in Parquet: each row is an action, of which only the members below are decoded. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "delta/actions.h"
#include "delta/cells.h"

enum { MARK = 4, TAIL = 8, MAX_ITEMS = 1 << 16 };
enum { REQUIRED, OPTIONAL, REPEATED };

/* Those of one action are adjacent. */
static const struct member {
    const char *action, *name;
    tn_json_type type; /* a list has one column, and an object one of keys and one of values */
    const char *inner; /* the field of a struct that stands for all of it; or NULL */
} members[] = {
    {.action = "add", .name = "path", .type = TN_JSON_STRING},
    {.action = "add", .name = "size", .type = TN_JSON_STRING},
    {.action = "add", .name = "partitionValues", .type = TN_JSON_OBJECT},
    {.action = "add", .name = "deletionVector", .type = TN_JSON_STRING, .inner = "storageType"},
    {.action = "remove", .name = "path", .type = TN_JSON_STRING},
    {.action = "sidecar", .name = "path", .type = TN_JSON_STRING},
    {.action = "protocol", .name = "minReaderVersion", .type = TN_JSON_STRING},
    {.action = "protocol", .name = "readerFeatures", .type = TN_JSON_LIST},
    {.action = "metaData", .name = "schemaString", .type = TN_JSON_STRING},
    {.action = "metaData", .name = "partitionColumns", .type = TN_JSON_LIST},
    {.action = "metaData", .name = "configuration", .type = TN_JSON_OBJECT},
};

enum { MEMBERS = G_N_ELEMENTS(members) };

typedef struct {
    uint64_t place; /* among all columns of the file */
    tn_cell_type type;
    tn_cells *column;    /* in the row group at hand */
    const tn_cell *cell; /* the next one, or NULL at the end */
} leaf;

typedef struct {
    leaf leaves[2];
    size_t leaf_count;
    GArray *items; /* of its list or object in the row at hand */
} source;

typedef struct {
    tn_stream stream;
    uint64_t footer, footer_end;
    uint64_t columns; /* in the schema so far */
    uint64_t rows;
    uint64_t groups, next_group; /* how many there are, and where the next one is described */
    source sources[MEMBERS];
    GStringChunk *texts; /* of the row at hand */
    size_t text_bytes;
} checkpoint;

static void checkpoint_clear(checkpoint *c)
{
    for (source *s = c->sources; s < c->sources + MEMBERS; s++) {
        g_clear_pointer(&s->leaves[0].column, tn_cells_free);
        g_clear_pointer(&s->leaves[1].column, tn_cells_free);
        g_clear_pointer(&s->items, g_array_unref);
    }
    if (c->texts) {
        g_string_chunk_free(c->texts);
        tn_stream_close(&c->stream);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(checkpoint, checkpoint_clear)

/* An element of the schema, with the levels that it has from those above it. */
typedef struct node {
    const struct node *parent;
    int depth; /* the root's is 0 */
    char name[32];
    tn_cell_type type;
    uint64_t children;
} node;

static void keep_name(void *data, const char *name, size_t length)
{
    node *to = data;
    if (length < sizeof to->name)
        memcpy(to->name, name, length);
}

static void read_node(tn_thrift *in, node *to)
{
    in->stream->on_name = keep_name;
    in->stream->name_data = to;
    uint64_t repetition = REQUIRED;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, 1, TN_I32))
            to->type.type = tn_thrift_integer(in);
        else if (tn_field_is(at, 3, TN_I32))
            repetition = tn_thrift_integer(in);
        else if (tn_field_is(at, 4, TN_BINARY))
            tn_thrift_name(in);
        else if (tn_field_is(at, 5, TN_I32))
            to->children = tn_thrift_integer(in);
        else
            tn_thrift_skip(in, at.type);
    }
    in->stream->name_data = NULL;
    to->type.definition += to->depth && repetition != REQUIRED;
    to->type.repetition += to->depth && repetition == REPEATED;
}

static size_t leaves_of(const struct member *member)
{
    return member->type == TN_JSON_OBJECT ? 2 : 1;
}

/* Gives false for a needed column of the wrong shape. */
static bool note_column(checkpoint *c, const node *column)
{
    const node *field = column;
    while (field->depth > 2)
        field = field->parent;
    for (size_t i = 0; field->depth == 2 && i < MEMBERS; i++) {
        const struct member *member = &members[i];
        if (!tn_equal(member->action, field->parent->name) ||
            !tn_equal(member->name, field->name) ||
            (member->inner && !tn_equal(member->inner, column->name)))
            continue;
        source *s = &c->sources[i];
        if (s->leaf_count == leaves_of(member) ||
            column->type.repetition != (member->type != TN_JSON_STRING))
            return false;
        s->leaves[s->leaf_count++] = (leaf){.place = c->columns, .type = column->type};
    }
    c->columns++;
    return true;
}

/* The schema is a list in which each element comes before its children. */
static bool read_tree(checkpoint *c, tn_thrift *in, const node *parent, uint64_t *left)
{
    node own = parent ? (node){.parent = parent, .depth = parent->depth + 1, .type = parent->type}
                      : (node){0};
    if (!(*left)-- || own.depth > 4 * TN_MAX_JSON_DEPTH)
        return false;
    read_node(in, &own);
    for (uint64_t i = 0; i < own.children; i++) {
        if (!read_tree(c, in, &own, left))
            return false;
    }
    return in->state == TN_THRIFT_SOUND && (own.children || note_column(c, &own));
}

static bool read_footer(checkpoint *c)
{
    tn_thrift in = {&c->stream, c->footer_end};
    for (tn_field at = {0}; tn_thrift_field(&in, &at);) {
        if (tn_field_is(at, 2, TN_LIST)) {
            uint64_t left = tn_thrift_structs(&in);
            if (c->columns || !read_tree(c, &in, NULL, &left) || left)
                return false;
        } else if (tn_field_is(at, 3, TN_I64)) {
            c->rows = tn_thrift_integer(&in);
        } else if (tn_field_is(at, 4, TN_LIST)) {
            c->groups = tn_thrift_structs(&in);
            c->next_group = c->stream.offset;
            return in.state == TN_THRIFT_SOUND && c->columns;
        } else {
            tn_thrift_skip(&in, at.type);
        }
    }
    return false;
}

static bool open_checkpoint(checkpoint *c, tn_store *store, const char *path,
                            tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    c->texts = g_string_chunk_new(512);
    tn_stream_open(&c->stream, store, path, entry.size, NULL);
    const guchar *tail = entry.size >= MARK + TAIL ? tn_peek_end(&c->stream, TAIL) : NULL;
    if (!tail || memcmp(tail + MARK, "PAR1", MARK) != 0)
        return tn_fail_parquet(&c->stream, "its end", error);
    c->footer_end = entry.size - TAIL;
    uint64_t length = tn_load(tail, 4);
    c->footer = c->footer_end - length;
    return (length <= c->footer_end && tn_seek(&c->stream, c->footer) && read_footer(c)) ||
           tn_fail_parquet(&c->stream, "its footer", error);
}

static void open_column(checkpoint *c, tn_thrift *in, uint64_t place)
{
    uint64_t codec = 0;
    tn_column_chunk chunk = {0};
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, 3, TN_STRUCT))
            chunk = tn_read_column_metadata(in, &codec);
        else
            tn_thrift_skip(in, at.type);
    }
    for (source *s = c->sources; s < c->sources + MEMBERS; s++) {
        for (leaf *l = s->leaves; l < s->leaves + s->leaf_count; l++) {
            if (l->place != place)
                continue;
            g_clear_pointer(&l->column, tn_cells_free);
            l->column = tn_cells_new(&c->stream, l->type, chunk, codec);
        }
    }
}

static bool open_group(checkpoint *c, uint64_t *rows, tfdsname_error **error)
{
    tn_thrift in = {&c->stream, c->footer_end};
    uint64_t columns = 0;
    bool is_there = tn_seek(&c->stream, c->next_group);
    for (tn_field at = {0}; is_there && tn_thrift_field(&in, &at);) {
        if (tn_field_is(at, 1, TN_LIST)) {
            columns = tn_thrift_structs(&in);
            for (uint64_t i = 0; i < columns && in.state == TN_THRIFT_SOUND; i++)
                open_column(c, &in, i);
        } else if (tn_field_is(at, 3, TN_I64)) {
            *rows = tn_thrift_integer(&in);
        } else {
            tn_thrift_skip(&in, at.type);
        }
    }
    c->next_group = c->stream.offset;
    if (in.state != TN_THRIFT_SOUND || columns != c->columns)
        return tn_fail_parquet(&c->stream, "its footer", error);
    for (source *s = c->sources; *rows && s < c->sources + MEMBERS; s++) {
        for (leaf *l = s->leaves; l < s->leaves + s->leaf_count; l++) {
            if (!tn_cells_next(l->column, &l->cell, error))
                return false;
        }
    }
    return true;
}

static tn_json string_of(const char *text, size_t length)
{
    return (tn_json){.type = TN_JSON_STRING, .length = (uint32_t)length, .text = text};
}

/* Moves past a cell, which must have this repetition level. */
static bool take_cell(checkpoint *c, leaf *from, unsigned repetition, tn_json *value,
                      tfdsname_error **error)
{
    const tn_cell *cell = from->cell;
    if (!cell || cell->repetition != repetition)
        return tn_fail_parquet(&c->stream, "a column", error);
    if ((c->text_bytes += cell->length) > TN_MAX_JSON)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "an action is over the limit of 64 MiB");
    *value = cell->text
                 ? string_of(g_string_chunk_insert_len(c->texts, cell->text, (gssize)cell->length),
                             cell->length)
                 : (tn_json){0};
    return tn_cells_next(from->column, &from->cell, error);
}

/* What is null or empty comes out with a length of 0. */
static bool take_member(checkpoint *c, size_t i, tn_json *value, tfdsname_error **error)
{
    source *s = &c->sources[i];
    if (members[i].type == TN_JSON_STRING)
        return take_cell(c, s->leaves, 0, value, error);
    if (s->leaf_count != leaves_of(&members[i]))
        return tn_fail_parquet(&c->stream, "its schema", error);
    s->items =
        s->items ? g_array_set_size(s->items, 0) : g_array_new(FALSE, FALSE, sizeof(tn_json));
    unsigned repetition = 0;
    do {
        tn_json item[2] = {0};
        for (size_t k = 0; k < s->leaf_count; k++) {
            if (!take_cell(c, &s->leaves[k], repetition, &item[k], error))
                return false;
        }
        if (item[0].type != TN_JSON_NULL)
            g_array_append_vals(s->items, item, (guint)s->leaf_count);
        else if (repetition)
            return tn_fail_parquet(&c->stream, "a column", error);
        if (s->items->len > MAX_ITEMS)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s is over the limit of 65,536 values",
                           members[i].name);
        repetition = 1;
    } while (s->leaves->cell && s->leaves->cell->repetition);
    *value = (tn_json){.type = members[i].type,
                       .length = (uint32_t)(s->items->len / s->leaf_count),
                       .items = (void *)s->items->data};
    return true;
}

/* The object must have room for it. */
static tn_json *put_member(tn_json *object, const char *key, tn_json value)
{
    tn_json *pair = &object->items[2 * (size_t)object->length++];
    pair[0] = string_of(key, strlen(key));
    pair[1] = value;
    return &pair[1];
}

static bool take_row(checkpoint *c, tn_action_sink sink, tfdsname_error **error)
{
    g_string_chunk_clear(c->texts);
    c->text_bytes = 0;
    tn_json actions[2 * MEMBERS], values[2 * MEMBERS];
    tn_json row = {.type = TN_JSON_OBJECT, .items = actions};
    tn_json *action = NULL;
    for (size_t i = 0; i < MEMBERS; i++) {
        tn_json value = {0};
        if (c->sources[i].leaf_count && !take_member(c, i, &value, error))
            return false;
        if (!value.length)
            continue;
        if (!action || !tn_equal(action[-1].text, members[i].action))
            action = put_member(&row, members[i].action,
                                (tn_json){.type = TN_JSON_OBJECT, .items = &values[2 * i]});
        put_member(action, members[i].name, value);
    }
    return sink.take(sink.data, &row, error);
}

static bool take_groups(checkpoint *c, tn_action_sink sink, tfdsname_error **error)
{
    uint64_t total = 0;
    for (uint64_t i = 0; i < c->groups; i++) {
        uint64_t rows = 0;
        if (!open_group(c, &rows, error) || !tn_limit_logged(total = tn_add(total, rows), error))
            return false;
        for (; rows; rows--) {
            if (!take_row(c, sink, error))
                return false;
        }
        for (const source *s = c->sources; s < c->sources + MEMBERS; s++) {
            if (s->leaves[0].cell || s->leaves[1].cell)
                return tn_fail_parquet(&c->stream, "a column", error);
        }
    }
    /* Old versions of parquet-rs left the total at 0. */
    return !c->rows || total == c->rows || tn_fail_parquet(&c->stream, "its footer", error);
}

static bool read_actions(tn_store *store, const char *path, tn_action_sink sink,
                         tfdsname_error **error)
{
    g_auto(checkpoint) c = {0};
    return open_checkpoint(&c, store, path, error) && tn_limit_logged(c.rows, error) &&
           take_groups(&c, sink, error);
}

static bool count_files(tn_store *store, const char *path, uint64_t *files, tfdsname_error **error)
{
    g_auto(checkpoint) c = {0};
    bool is_open = open_checkpoint(&c, store, path, error);
    *files = tn_add(*files, c.rows);
    return is_open;
}

const tn_action_format tn_parquet_actions = {.read = read_actions, .count = count_files};

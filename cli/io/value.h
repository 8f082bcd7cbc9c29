/* One field of a record, and how it is spelled. */
#ifndef CLI_IO_VALUE_H
#define CLI_IO_VALUE_H

#include <glib.h>
#include <tfdsname/common.h>

typedef enum {
    VALUE_ABSENT,
    VALUE_TEXT,
    VALUE_JSON,   /* text that is JSON already */
    VALUE_NUMBER, /* this and the next two differ only for people */
    VALUE_COUNT,
    VALUE_SIZE,
} value_kind;

typedef struct {
    value_kind kind;
    const char *text;
    uint64_t number; /* or the text's length */
} value;

static inline value span_value(const char *text, size_t length)
{
    return (value){text ? VALUE_TEXT : VALUE_ABSENT, text, length};
}

static inline value text_value(const char *text)
{
    return span_value(text, text ? strlen(text) : 0);
}

static inline value json_value(const GString *json)
{
    return (value){VALUE_JSON, json->str, json->len};
}

static inline value number_value(value_kind kind, uint64_t number)
{
    return (value){number == TFDSNAME_UNKNOWN ? VALUE_ABSENT : kind, NULL, number};
}

/* A byte that is not UTF-8 becomes \udcXX, which Python's os.fsencode() turns back into it. */
void append_json(GString *json, value field);

/* For people. The caller frees it. */
char *value_readable(value field);

#endif

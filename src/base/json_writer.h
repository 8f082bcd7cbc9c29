/* Writing indented JSON. In an object, a key goes before each value. */
#ifndef TN_BASE_JSON_WRITER_H
#define TN_BASE_JSON_WRITER_H

#include "base/json.h"

typedef struct tn_json_writer tn_json_writer;

tn_json_writer *tn_json_writer_new(void);

void tn_json_open_object(tn_json_writer *writer);
void tn_json_close_object(tn_json_writer *writer);
void tn_json_open_list(tn_json_writer *writer);
void tn_json_close_list(tn_json_writer *writer);

void tn_json_write_key(tn_json_writer *writer, const char *key);
void tn_json_write_text(tn_json_writer *writer, const char *text); /* null for NULL */
void tn_json_write_count(tn_json_writer *writer, uint64_t count);
void tn_json_write_bool(tn_json_writer *writer, bool value);
void tn_json_write_base64(tn_json_writer *writer, GBytes *bytes); /* null for NULL */

/* Both free the writer. The text ends in a newline, with a NUL after that. If memory ran out, the
 * first gives NULL, and the second ends the process as GLib does. */
GBytes *tn_json_try_written(tn_json_writer *writer);
GBytes *tn_json_written(tn_json_writer *writer);

/* A whole tree, whose numbers keep their spelling and whose strings their lone surrogates. Fails
 * with LIMIT past the size of a metadata file. `name` is for messages. */
GBytes *tn_json_bytes(const tn_json *root, const char *name, tfdsname_error **error);

#endif

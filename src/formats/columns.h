/* The columns of a Parquet file, from the schema in its footer. */
#ifndef TN_FORMATS_COLUMNS_H
#define TN_FORMATS_COLUMNS_H

#include "stream/thrift.h"

/* Reads the list of SchemaElements, and gives the stream's on_name "NAME\tTYPE" for each top-level
 * column. Neither part has a control character. TYPE is such as int64, list<string> or
 * struct<a: null, b: timestamp[us]>, and is the same however a writer chose to annotate it. */
void tn_name_columns(tn_thrift *in);

#endif

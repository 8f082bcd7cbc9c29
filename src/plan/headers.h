/* Whether the files of a split start with a header. */
#ifndef TN_PLAN_HEADERS_H
#define TN_PLAN_HEADERS_H

#include "container/container.h"
#include "dataset/dataset.h"

/* Unless the dataset says whether there is a header, each first row is taken for one. This fails
 * with CONFLICT if the rows give cause to doubt that, or with IO. Missing and damaged files are
 * left for whoever reads them. */
bool tn_require_headers(tn_store *store, const tfdsname_dataset *dataset, const tn_split *split,
                        tfdsname_error **error);

/* Gives a dataset the choices of its caller. Fails with CONFLICT if its index made others. */
bool tn_take_dialect(tfdsname_dataset *dataset, tn_dialect asked, tfdsname_error **error);

#endif

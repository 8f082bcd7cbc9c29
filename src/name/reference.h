/* What other layers need of references beyond the public header. */
#ifndef TN_NAME_REFERENCE_H
#define TN_NAME_REFERENCE_H

#include <glib.h>
#include <tfdsname/reference.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_reference, tfdsname_reference_free)

/* name[/config][:version], from parts that are not checked. */
char *tn_reference_text(const char *name, const char *config, const char *version);

#endif

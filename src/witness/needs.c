/* The files without which a layout's own library can't load its shards, as the layouts' rows say.
 */
#include "base/path.h"
#include "layout/layout.h"
#include "pattern/wildcard.h"
#include "witness/inspection.h"

static bool holds(const GArray *entries, const char *wildcard)
{
    g_autoptr(GString) start = g_string_new(NULL);
    tn_literal_start(wildcard, start);
    for (guint i = tn_entries_from(entries, start->str), end = tn_entries_past(entries, start->str);
         i < end; i++) {
        if (tn_wildcard_fits(wildcard, g_array_index(entries, tn_entry, i).name))
            return true;
    }
    return false;
}

static void collect(tn_inspection *inspection)
{
    const tn_layout *layout;
    for (size_t i = 0; inspection->is_whole && (layout = tn_layout_at(i)); i++) {
        const tn_need *need = &layout->needs;
        const GArray *entries = tn_inspection_entries(inspection);
        bool lacks = need->name && !(need->may_be_above && inspection->is_covered) &&
                     !tn_entries_find(entries, need->name);
        for (const char *const *sign = need->beside; lacks && *sign; sign++)
            lacks = holds(entries, *sign);
        if (lacks)
            tn_inspection_find_lost(inspection, need->name, layout->library);
    }
}

const tn_witness tn_needs_witness = {.collect = collect};

#include "rclone/lsf.h"

#include "base/error.h"

static const char date_shape[] = "0000-00-00 00:00:00;";

static bool starts_with_date(const char *text)
{
    for (const char *shape = date_shape; *shape; shape++, text++) {
        if (*shape == '0' ? !g_ascii_isdigit(*text) : *text != *shape)
            return false;
    }
    return true;
}

bool tn_lsf_next(char **lines, tn_lsf_entry *entry, tfdsname_error **error)
{
    char *line = *lines;
    char *end = strchr(line, '\n');
    if (!end)
        return false;
    *end = '\0';
    *lines = end + 1;
    char *separator;
    int64_t size = g_ascii_strtoll(line, &separator, 10);
    if (separator == line || *separator != ';' || (size < 0 && end[-1] != '/'))
        return tn_fail(error, TFDSNAME_ERROR_IO, "rclone gave no size and path in '%s'", line);
    *entry = (tn_lsf_entry){.size = (uint64_t)MAX(size, 0)};
    if (starts_with_date(separator + 1)) {
        separator += strlen(date_shape);
        entry->version = line;
    } else if (separator[1] == ';') {
        separator++;
    }
    *separator = '\0';
    entry->path = separator + 1;
    return true;
}

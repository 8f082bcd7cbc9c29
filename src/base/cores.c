#include "base/cores.h"

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

/* The parts of a file; none if it can't be read. */
static char **read_parts(const char *dir, const char *name, const char *separator)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", separator, -1);
}

static gint64 read_number(const char *dir, const char *name, guint word)
{
    g_auto(GStrv) words = read_parts(dir, name, " ");
    return word < g_strv_length(words) ? g_ascii_strtoll(words[word], NULL, 10) : 0;
}

/* No quota is "max" in version 2, and -1 in version 1. A part of a core counts as one. */
static unsigned apply_quota(unsigned cores, const char *dir, bool is_v2)
{
    gint64 quota = read_number(dir, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return cores;
    gint64 period = read_number(dir, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    return period > 0 ? (unsigned)MIN(cores, (quota - 1) / period + 1) : cores;
}

static bool names_cpu(const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    return g_strv_contains((const char *const *)names, "cpu");
}

/* `mount` is "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS". A container often has
 * its own group as the ROOT. Every group from ours up to that one limits us. */
static unsigned apply_mount(unsigned cores, const char *mount, const char *group, bool is_v2)
{
    const char *type = strstr(mount, is_v2 ? " - cgroup2 " : " - cgroup ");
    if (!type || (!is_v2 && !names_cpu(strrchr(type, ' ') + 1)))
        return cores;
    g_auto(GStrv) fields = g_strsplit(mount, " ", 6);
    if (g_strv_length(fields) < 6)
        return cores;
    g_autofree char *root = g_strcompress(fields[3]);
    g_autofree char *point = g_strcompress(fields[4]);
    size_t shared = root[0] && root[1] ? strlen(root) : 0;
    if (strncmp(group, root, shared) != 0 || (group[shared] && group[shared] != '/') ||
        g_str_has_prefix(group + shared, "/.."))
        return cores;
    g_autofree char *dir = g_strconcat(point, group + shared, NULL);
    for (char *end = dir + strlen(dir); end; end = strrchr(dir + strlen(point), '/')) {
        *end = '\0';
        cores = apply_quota(cores, dir, is_v2);
    }
    return cores;
}

unsigned tn_core_count(void)
{
    cpu_set_t allowed;
    unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? (unsigned)CPU_COUNT(&allowed)
                         : CPU_SETSIZE;
    if (cores == 1)
        return cores;
    g_auto(GStrv) groups = read_parts("/proc/self", "cgroup", "\n");
    g_auto(GStrv) mounts = read_parts("/proc/self", "mountinfo", "\n");
    for (char **line = groups; *line; line++) {
        /* "ID:CONTROLLERS:GROUP", where version 2 names no controllers. */
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3 || (*fields[1] && !names_cpu(fields[1])))
            continue;
        for (char **mount = mounts; *mount; mount++)
            cores = apply_mount(cores, *mount, fields[2], !*fields[1]);
    }
    return cores;
}

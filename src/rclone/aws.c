#include "rclone/aws.h"

#include <errno.h>
#include <glib-unix.h>
#include <pwd.h>
#include <sys/stat.h>

#include "rclone/ini.h"

#define FIRST_SET(...) first_set((const char *const[]){__VA_ARGS__, NULL})

enum { MOST_MIB = 4 };

typedef struct {
    char *path;
    GPtrArray *sections;           /* NULL if there is no such file */
    const tn_ini_section *profile; /* NULL if it is not in this file */
} aws_file;

typedef struct {
    const char *name;
    aws_file config;
    aws_file credentials;
} aws_profile;

static void aws_profile_clear(aws_profile *profile)
{
    g_free(profile->config.path);
    g_free(profile->credentials.path);
    g_clear_pointer(&profile->config.sections, g_ptr_array_unref);
    g_clear_pointer(&profile->credentials.sections, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(aws_profile, aws_profile_clear)

G_GNUC_PRINTF(2, 3) static bool refuse(tfdsname_error **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *error = tfdsname_error_new(TFDSNAME_ERROR_IO, message,
                                "mend it, or choose another with AWS_PROFILE, AWS_CONFIG_FILE or "
                                "AWS_SHARED_CREDENTIALS_FILE; see tfdsname-remote(7)");
    return false;
}

static const char *first_set(const char *const *names)
{
    for (; *names; names++) {
        const char *value = g_getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}

static gboolean append_variable(const GMatchInfo *match, GString *result, void *unused)
{
    (void)unused;
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = g_getenv(name);
    g_string_append(result, value ? value : whole);
    return FALSE;
}

/* botocore expands variables and then a tilde, so a path that no shell has seen may hold them. */
static char *expand_path(const char *text)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$(?|(\\w+)|\\{([^}]*)\\})", G_REGEX_RAW, 0, NULL);
    g_autofree char *path =
        g_regex_replace_eval(variable, text, -1, 0, 0, append_variable, NULL, NULL);
    if (*path != '~')
        return g_steal_pointer(&path);
    g_autofree char *user = g_strndup(path + 1, strcspn(path + 1, "/"));
    g_autofree struct passwd *entry = *user ? g_unix_get_passwd_entry(user, NULL) : NULL;
    if (*user && !entry)
        return g_steal_pointer(&path);
    return g_strconcat(entry ? entry->pw_dir : g_get_home_dir(), path + 1 + strlen(user), NULL);
}

static bool read_file(aws_file *file, const char *named, const char *usual, tfdsname_error **error)
{
    const char *path = file->path = expand_path(named ? named : usual);
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               refuse(error, "can't read the AWS profiles in %s: %s", path, g_strerror(errno));
    /* /dev/null is the usual way to have none. */
    if (S_ISCHR(status.st_mode))
        return true;
    if (!S_ISREG(status.st_mode))
        return refuse(error, "can't read the AWS profiles in %s: it is not a regular file", path);
    if (status.st_size > MOST_MIB << 20)
        return refuse(error, "can't read the AWS profiles in %s: it is over the limit of %d MiB",
                      path, MOST_MIB);
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, &cause))
        return refuse(error, "can't read the AWS profiles: %s", cause->message);
    size_t line;
    const char *fault;
    file->sections = tn_ini_parse(text, length, &line, &fault);
    return file->sections ||
           refuse(error, "can't read the AWS profiles in %s: line %zu %s", path, line, fault);
}

/* Whether it is [KIND NAME], in which the name may be quoted. */
static bool is_titled(const tn_ini_section *section, const char *kind, const char *name)
{
    g_auto(GStrv) words = NULL;
    int count;
    return g_str_has_prefix(section->name, kind) &&
           g_shell_parse_argv(section->name, &count, &words, NULL) && count == 2 &&
           g_str_equal(words[1], name);
}

/* The last that is [KIND NAME] or [BARE]. Either `kind` or `bare` may be NULL. */
static const tn_ini_section *find_section(const aws_file *file, const char *kind, const char *name,
                                          const char *bare)
{
    for (guint i = file->sections ? file->sections->len : 0; i-- > 0;) {
        const tn_ini_section *section = file->sections->pdata[i];
        if (g_strcmp0(section->name, bare) == 0 || (kind && is_titled(section, kind, name)))
            return section;
    }
    return NULL;
}

static bool read_profile(aws_profile *profile, const char *chosen, tfdsname_error **error)
{
    aws_file *config = &profile->config;
    aws_file *credentials = &profile->credentials;
    if (!read_file(config, FIRST_SET("AWS_CONFIG_FILE"), "~/.aws/config", error) ||
        !read_file(credentials,
                   FIRST_SET("RCLONE_S3_SHARED_CREDENTIALS_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
                   "~/.aws/credentials", error))
        return false;
    const char *name = profile->name = chosen ? chosen : "default";
    config->profile =
        find_section(config, "profile", name, g_str_equal(name, "default") ? name : NULL);
    credentials->profile = find_section(credentials, NULL, NULL, name);
    return !chosen || config->profile || credentials->profile ||
           refuse(error, "the AWS profile '%s' is in neither %s nor %s", name, config->path,
                  credentials->path);
}

static const char *setting(const aws_profile *profile, const char *key)
{
    const char *value = tn_ini_value(profile->credentials.profile, key);
    return value ? value : tn_ini_value(profile->config.profile, key);
}

static void offer(char ***environment, const char *name, const char *value)
{
    if (value && *value)
        *environment = g_environ_setenv(*environment, name, value, FALSE);
}

/* A comment after the value, or an indented line below it, has become part of it. */
static bool offer_setting(char ***environment, const char *name, const aws_profile *profile,
                          const char *key, const char *value, tfdsname_error **error)
{
    if (value && strpbrk(value, " \t\n") && !g_environ_getenv(*environment, name))
        return refuse(error, "the %s of the AWS profile '%s' is more than one word", key,
                      profile->name);
    offer(environment, name, value);
    return true;
}

static bool offer_service_endpoint(char ***environment, const aws_profile *profile,
                                   tfdsname_error **error)
{
    const char *name = setting(profile, "services");
    if (!name || g_environ_getenv(*environment, "RCLONE_S3_ENDPOINT"))
        return true;
    const tn_ini_section *services = find_section(&profile->config, "services", name, NULL);
    if (!services || !g_hash_table_size(services->values))
        return refuse(error, "the AWS profile '%s' needs [services %s], which %s %s", profile->name,
                      name, services ? "is empty in" : "is not in", profile->config.path);
    const char *s3 = tn_ini_value(services, "s3");
    if (s3 && *s3 != '\n')
        return refuse(error, "in [services %s] of %s, no indented lines follow a bare 's3 ='", name,
                      profile->config.path);
    g_autofree char *url = s3 ? tn_ini_nested_value(s3, "endpoint_url") : NULL;
    return offer_setting(environment, "RCLONE_S3_ENDPOINT", profile, "endpoint_url", url, error);
}

static bool offer_endpoint(char ***environment, const aws_profile *profile, tfdsname_error **error)
{
    const char *ignore = FIRST_SET("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
    if (!ignore)
        ignore = setting(profile, "ignore_configured_endpoint_urls");
    if (ignore && g_ascii_strcasecmp(ignore, "true") == 0)
        return true;
    offer(environment, "RCLONE_S3_ENDPOINT", FIRST_SET("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"));
    return offer_service_endpoint(environment, profile, error) &&
           offer_setting(environment, "RCLONE_S3_ENDPOINT", profile, "endpoint_url",
                         setting(profile, "endpoint_url"), error);
}

/* rclone's SDK prefers AWS_PROFILE and expands no paths, so it could take another profile's keys.
 */
static void share_choice(char ***environment, const aws_profile *profile, const char *chosen)
{
    if (chosen)
        *environment = g_environ_setenv(*environment, "AWS_PROFILE", chosen, TRUE);
    if (FIRST_SET("AWS_CONFIG_FILE"))
        *environment =
            g_environ_setenv(*environment, "AWS_CONFIG_FILE", profile->config.path, TRUE);
    if (FIRST_SET("AWS_SHARED_CREDENTIALS_FILE"))
        *environment = g_environ_setenv(*environment, "AWS_SHARED_CREDENTIALS_FILE",
                                        profile->credentials.path, TRUE);
}

bool tn_add_aws_settings(char ***environment, bool anonymous, tfdsname_error **error)
{
    const char *chosen = FIRST_SET("RCLONE_S3_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_PROFILE");
    g_auto(aws_profile) profile = {0};
    offer(environment, "RCLONE_S3_REGION", FIRST_SET("AWS_REGION", "AWS_DEFAULT_REGION"));
    if (!read_profile(&profile, chosen, error) || !offer_endpoint(environment, &profile, error) ||
        !offer_setting(environment, "RCLONE_S3_REGION", &profile, "region",
                       setting(&profile, "region"), error))
        return false;
    offer(environment, "RCLONE_S3_PROVIDER",
          g_environ_getenv(*environment, "RCLONE_S3_ENDPOINT") ? "Other" : "AWS");
    if (!anonymous)
        share_choice(environment, &profile, chosen);
    return true;
}

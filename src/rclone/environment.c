#include "rclone/environment.h"

/* rclone reads any flag from its environment, and many would change what it lists or prints.
 * So only these pass: how to reach a store, and who is asking. */
static const char *const wanted[] = {
    "CONFIG",
    "PASSWORD_COMMAND",
    "CACHE_DIR",
    "S3_",
    "GCS_",
    "AZUREBLOB_",
    "CA_CERT",
    "CLIENT_",
    "NO_CHECK_CERTIFICATE",
    "BIND",
    "HTTP_PROXY",
    "DISABLE_HTTP",
    "HEADER",
    "USER_AGENT",
    "BWLIMIT",
    "TPSLIMIT",
    "CONTIMEOUT",
    "TIMEOUT",
    "LOW_LEVEL_RETRIES",
};

/* Each applies to its store, unless the user has set it. */
static const struct {
    tn_rclone_backend store;
    const char *name;
    const char *value;
} defaults[] = {
    {TN_BACKEND_ANY, "RCLONE_ASK_PASSWORD", "false"},
    {TN_BACKEND_ANY, "RCLONE_CONTIMEOUT", "5s"},
    {TN_BACKEND_ANY, "RCLONE_TIMEOUT", "10s"},
    {TN_BACKEND_ANY, "RCLONE_LOW_LEVEL_RETRIES", "2"},
    {TN_BACKEND_ANY, "RCLONE_RETRIES", "1"},
    /* Or each date in a listing would cost a request. */
    {TN_BACKEND_ANY, "RCLONE_USE_SERVER_MODTIME", "true"},
    {TN_BACKEND_NAMED, "RCLONE_COPY_LINKS", "true"},
    {TN_BACKEND_S3, "RCLONE_S3_ENV_AUTH", "true"},
    {TN_BACKEND_GCS, "RCLONE_GCS_ENV_AUTH", "true"},
    /* Or a blob with "Content-Encoding: gzip" would come inflated, and longer than listed. */
    {TN_BACKEND_AZURE, "RCLONE_NO_GZIP_ENCODING", "true"},
};

/* The starts of the names of all variables that give rclone an identity in these three stores. */
static const char *const credentials[] = {
    "AWS_ACCESS_KEY",
    "AWS_SECRET_",
    "AWS_SESSION_TOKEN",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "RCLONE_S3_ENV_AUTH",
    "RCLONE_S3_ACCESS_KEY_ID",
    "RCLONE_S3_SECRET_ACCESS_KEY",
    "RCLONE_S3_SESSION_TOKEN",
    "RCLONE_S3_PROFILE",
    "RCLONE_S3_ROLE_",
    "RCLONE_GCS_ENV_AUTH",
    "RCLONE_GCS_SERVICE_ACCOUNT_",
    "RCLONE_GCS_TOKEN",
    "RCLONE_GCS_ACCESS_TOKEN",
    "RCLONE_AZUREBLOB_ENV_AUTH",
    "RCLONE_AZUREBLOB_KEY",
    "RCLONE_AZUREBLOB_SAS_URL",
    "RCLONE_AZUREBLOB_CONNECTION_STRING",
    "RCLONE_AZUREBLOB_USE_",
    "RCLONE_AZUREBLOB_CLIENT_",
    "RCLONE_AZUREBLOB_SERVICE_PRINCIPAL_FILE",
};

static bool starts_with_any(const char *name, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_str_has_prefix(name, starts[i]))
            return true;
    }
    return false;
}

char **tn_rclone_environment(tn_rclone_backend store, bool anonymous)
{
    char **environment = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "RCLONE_") &&
            !starts_with_any(*name + strlen("RCLONE_"), wanted, G_N_ELEMENTS(wanted)))
            environment = g_environ_unsetenv(environment, *name);
        if (anonymous && starts_with_any(*name, credentials, G_N_ELEMENTS(credentials)))
            environment = g_environ_unsetenv(environment, *name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        bool applies = defaults[i].store == TN_BACKEND_ANY || defaults[i].store == store;
        if (anonymous && starts_with_any(defaults[i].name, credentials, G_N_ELEMENTS(credentials)))
            continue;
        if (applies)
            environment = g_environ_setenv(environment, defaults[i].name, defaults[i].value, FALSE);
    }
    if (store == TN_BACKEND_GCS && anonymous)
        environment = g_environ_setenv(environment, "RCLONE_GCS_ANONYMOUS", "true", TRUE);
    /* A listing gives local time, and HTTP gives UTC. */
    return g_environ_setenv(environment, "TZ", "UTC", TRUE);
}

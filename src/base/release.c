#include <tfdsname/common.h>

const char *tfdsname_version(void)
{
    return TFDSNAME_VERSION;
}

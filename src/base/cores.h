/* How many cores this process may keep busy. */
#ifndef TN_BASE_CORES_H
#define TN_BASE_CORES_H

/* Those of its affinity mask, or fewer under a cgroup's CPU quota. It reads several files. */
unsigned tn_core_count(void);

#endif

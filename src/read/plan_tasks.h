/* A plan's rows as tasks for the scheduler, so that the files of a store are read side by side. */
#ifndef TN_READ_PLAN_TASKS_H
#define TN_READ_PLAN_TASKS_H

#include "read/scheduler.h"

typedef struct {
    const tfdsname_plan *plan;
    const tfdsname_options *options;
    size_t row;     /* the next to hand out, */
    uint64_t given; /* and how many of its examples to leave out */
    unsigned threads;
} tn_plan_tasks;

/* Whether reading ahead would gain anything. */
bool tn_plan_reads_ahead(const tfdsname_plan *plan, const tfdsname_options *options);

/* It sets the tasks' threads, and borrows them. Each task is a row. */
tn_scheduler *tn_schedule_plan(tn_plan_tasks *tasks);

#endif

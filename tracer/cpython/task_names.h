/* A task goes by the name that the program gave it, or else by its coroutine's. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* In 3.13.0 a task factory's tasks are named "None". */
static inline bool wh_is_default_task_name(const char *name)
{
    if (strcmp(name, "None") == 0)
        return true;
    const char *number = name + strlen("Task-");
    return strncmp(name, "Task-", strlen("Task-")) == 0 && !number[strspn(number, "0123456789")];
}

/* Of "main.<locals>.work", "work". */
static inline const char *wh_without_enclosers(const char *qualname)
{
    const char *local = strrchr(qualname, '>');
    return local && local[1] == '.' ? local + 2 : qualname;
}

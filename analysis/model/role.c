#include "analysis/model/role.h"

#include "analysis/model/model.h"

bool wh_is_main(const struct wh_actor *actor)
{
    const struct wh_process *process = actor->thread->process;
    return actor->thread->tid == process->pid &&
           (!actor->role || (actor->role == process->roles->pdata[0] && actor->role->tasks == 1));
}

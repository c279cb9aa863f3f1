#include "tracer/state/episode.h"

#include "tracer/base/clock.h"
#include "tracer/state/text.h"

#include <string.h>

uint32_t wh_episode;

static uint32_t runner_id;
static uint64_t began_ns;

/* A name is needed only until the next keyframe. */
static struct latest_episode {
    uint32_t number;
    char name[WH_EPISODE_NAME_SIZE];
} latest[512];

void wh_episode_begin(const struct wh_live_actor *runner, const char *name)
{
    static uint32_t last_number;
    uint32_t number = name ? WH_ADD(last_number, 1) + 1 : 0;
    if (name) {
        struct latest_episode *slot = &latest[number % WH_LENGTH(latest)];
        WH_WITHDRAW(slot->number);
        wh_text_copy(slot->name, sizeof slot->name, name);
        WH_STORE(slot->number, number);
    }
    began_ns = wh_now();
    WH_STORE(runner_id, runner ? runner->id : 0);
    WH_STORE(wh_episode, number);
}

uint32_t wh_episode_holds(struct wh_live_actor *actor)
{
    uint32_t holds = actor->holding;
    if (actor->id != WH_LOAD(runner_id))
        return holds;
    /* A coarse start can lie before the episode's, though the hold began within it. */
    WH_EACH_HOLD (hold, actor)
        if (hold->start_ns < began_ns && !hold->coarse)
            holds &= ~hold->bit;
    return holds;
}

bool wh_episode_name(uint32_t episode, char name[WH_EPISODE_NAME_SIZE])
{
    const struct latest_episode *slot = &latest[episode % WH_LENGTH(latest)];
    if (!episode || WH_LOAD(slot->number) != episode)
        return false;
    memcpy(name, slot->name, sizeof slot->name);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return WH_LOAD(slot->number) == episode;
}

/* A line each on a process's GIL, its cores and its garbage collector. */
#include "analysis/model/shortage.h"
#include "analysis/model/verdict.h"
#include "analysis/model/words.h"
#include "analysis/output/text.h"

enum {
    LABEL = 5
};

static void put_gil(struct wh_text *text, const struct wh_process *process,
                    const struct wh_verdict *verdict)
{
    static const struct {
        const char *words;
        enum wh_style style;
    } states[] = {
        [WH_GIL_DISABLED] = {"disabled", WH_STYLE_GOOD},
        [WH_GIL_UNCONTENDED] = {"uncontended", WH_STYLE_GOOD},
        [WH_GIL_LIGHTLY_CONTENDED] = {"lightly contended", WH_STYLE_PLAIN},
        [WH_GIL_CONTENDED] = {"contended", WH_STYLE_WARNING},
        [WH_GIL_SATURATED] = {"saturated", WH_STYLE_BAD},
    };
    wh_text_put(text, WH_STYLE_BOLD, "GIL: ");
    wh_text_put(text, states[verdict->gil].style, states[verdict->gil].words);
    struct wh_phrase waited = wh_duration(process->time_ns[WH_GIL_WAIT]);
    g_autofree char *forced =
        g_strdup_printf("; %s forced switch%s", wh_count(process->gil_forced).text,
                        wh_plural(process->gil_forced, "es"));
    if (verdict->gil == WH_GIL_DISABLED && !process->time_ns[WH_GIL_WAIT])
        wh_text_line(text, WH_STYLE_PLAIN, 0, " (free-threaded).");
    else if (verdict->gil == WH_GIL_DISABLED)
        wh_text_line(text, WH_STYLE_PLAIN, 0,
                     " (free-threaded). Stop-the-world pauses cost threads %s in all.",
                     waited.text);
    else if (!process->time_ns[WH_GIL_WAIT])
        wh_text_line(text, WH_STYLE_PLAIN, 0, ". Held %s of the time; nobody %s for it.",
                     wh_percent(verdict->held_share).text,
                     process->from_outside ? "was seen to wait" : "waited");
    else
        wh_text_line(text, WH_STYLE_PLAIN, 0, ". %s %s of the time; threads waited %s in all%s.",
                     process->gils > 1 ? "Each held" : "Held", wh_percent(verdict->held_share).text,
                     waited.text, process->gil_forced ? forced : "");
}

void wh_text_verdicts(struct wh_text *text, const struct wh_process *process)
{
    struct wh_verdict verdict = wh_verdict_of(process);
    put_gil(text, process, &verdict);
    if (verdict.lacked_cores) {
        wh_text_put(text, WH_STYLE_BOLD, "CPU: ");
        wh_text_put(text, WH_STYLE_WARNING, "short of cores");
        g_autofree char *cause = wh_explain_shortage(process);
        wh_text_wrap(
            text, WH_STYLE_PLAIN, LABEL, ". Threads ran for %s and waited %s for a core. %s",
            wh_duration(process->cpu_ns).text, wh_duration(process->core_wait_ns).text, cause);
    }
    if (process->load.stopped_ns) {
        wh_text_put(text, WH_STYLE_BOLD, "CPU: ");
        wh_text_put(text, WH_STYLE_WARNING, "stopped");
        wh_text_wrap(text, WH_STYLE_PLAIN, LABEL,
                     " or frozen for %s. Whatever its threads were doing then includes that time.",
                     wh_duration(process->load.stopped_ns).text);
    }
    if (verdict.collected_much) {
        g_autofree char *longest =
            g_strdup_printf(", the longest %s", wh_duration(process->gc.longest_ns).text);
        wh_text_put(text, WH_STYLE_BOLD, "GC:  ");
        wh_text_line(text, WH_STYLE_PLAIN, 0, "%s collection%s took %s%s.",
                     wh_count(process->gc.count).text, wh_plural(process->gc.count, "s"),
                     wh_duration(process->gc.time_ns).text, process->gc.longest_ns ? longest : "");
    }
}

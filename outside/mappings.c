#include "outside/mappings.h"

#include "outside/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

static void clear_mapping(void *mapping)
{
    g_free(((struct wh_mapping *)mapping)->path);
}

/* "7f0000000000-7f0000001000 rw-s 00000000 00:17 42    /dev/shm/sem.x (deleted)" */
static void add_mapping(GArray *mappings, char *line)
{
    struct wh_mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + (*line == '-'), &line, 16);
    if (strlen(line) < sizeof " rw-s")
        return;
    mapping.is_shared = line[4] == 's';
    mapping.offset = strtoull(line + 5, &line, 16);
    unsigned long major = strtoul(line, &line, 16);
    unsigned long minor = strtoul(line + (*line == ':'), &line, 16);
    mapping.device = makedev(major, minor);
    mapping.inode = strtoull(line, &line, 10);
    if (!mapping.inode)
        return;
    mapping.path = g_strdup(line + strspn(line, " "));
    g_array_append_val(mappings, mapping);
}

GArray *wh_mappings_read(pid_t pid)
{
    GArray *mappings = g_array_new(false, false, sizeof(struct wh_mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    g_autofree char *text = wh_proc_file(pid, "maps", NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        add_mapping(mappings, line);
    return mappings;
}

bool wh_mappings_have(const GArray *mappings, const char *part)
{
    for (guint i = 0; i < mappings->len; i++)
        if (strstr(g_array_index(mappings, struct wh_mapping, i).path, part))
            return true;
    return false;
}

const struct wh_mapping *wh_mapping_at(const GArray *mappings, uint64_t address)
{
    for (guint i = 0; i < mappings->len; i++) {
        const struct wh_mapping *mapping = &g_array_index(mappings, struct wh_mapping, i);
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

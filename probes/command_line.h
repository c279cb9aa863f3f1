/*
 * The part of a command line that holds no secret: the program, and its script or module. The
 * tracer records no more than that, and the analysis cuts older traces down to it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define WH_SPACES " \t\n\r\v\f"

/* python, python3, python3.14t, python3.11-dbg and the like, in any folder. */
static inline bool wh_names_interpreter(const char *path, size_t length)
{
    const char *end = path + length;
    const char *name = end;
    while (name > path && name[-1] != '/')
        name--;
    if (strncmp(name, "platform-", 9) == 0)
        name += 9;
    if (strncmp(name, "python", 6) != 0 && strncmp(name, "Python", 6) != 0)
        return false;
    name += 6;
    name += strspn(name, "0123456789.");
    name += strspn(name, "dmt");
    return name == end || (name + 4 == end && strncmp(name, "-dbg", 4) == 0);
}

/* A title, which is a whole command line in one word, ends at its first space. */
static inline size_t wh_program_length(const char *word)
{
    size_t first = strcspn(word, WH_SPACES);
    size_t whole = strlen(word);
    bool is_path = memchr(word, '/', first) && !strstr(word, " -") && !strstr(word, " /") &&
                   !wh_names_interpreter(word, first);
    return is_path && wh_names_interpreter(word, whole) ? whole : first;
}

/* `word` is never before `to`. */
static inline char *wh_keep_word(char *to, const char *word)
{
    size_t size = strlen(word) + 1;
    memmove(to, word, size);
    return to + size;
}

static inline char *wh_word_after(char *word)
{
    return word + strlen(word) + 1;
}

/* Reads options as CPython does. An unknown one may have a value, so nothing after it is kept. */
static inline char *wh_keep_script(char *to, char *word, const char *end)
{
    for (; word < end; word = wh_word_after(word)) {
        if (word[0] != '-' || !word[1])
            return wh_keep_word(to, word);
        char *next = wh_word_after(word);
        if (strcmp(word, "--") == 0) {
            if (next < end && next[0] == '-')
                to = wh_keep_word(to, word);
            return next < end ? wh_keep_word(to, next) : to;
        }
        char *letter = word + 1 + strspn(word + 1, "bBdEhiIOPqRsStuvVx?");
        bool value_follows = *letter && !letter[1] && next < end;
        if (*letter == 'c')
            return wh_keep_word(to, "-c");
        if (*letter == 'm') {
            letter[-1] = '-';
            to = wh_keep_word(to, letter - 1);
            return value_follows ? wh_keep_word(to, next) : to;
        }
        if (strcmp(word, "--check-hash-based-pycs") == 0)
            value_follows = next < end;
        else if (*letter && *letter != 'W' && *letter != 'X')
            return to;
        if (value_follows)
            word = next;
    }
    return to;
}

/*
 * Cuts down `size` bytes of words, each ended by a NUL, in place, and returns their new size. There
 * are never more words afterwards, and a second cut changes nothing.
 */
static inline size_t wh_cut_command_line(char *words, size_t size)
{
    if (!size)
        return 0;
    size_t length = wh_program_length(words);
    /* The first argument of a program that embeds Python is no script. */
    bool has_script = !words[length] && wh_names_interpreter(words, length);
    words[length] = '\0';
    char *rest = words + length + 1;
    return (size_t)((has_script ? wh_keep_script(rest, rest, words + size) : rest) - words);
}

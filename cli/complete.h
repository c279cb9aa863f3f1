/* What the scripts in packaging/completions/ ask. It changes with them, and is not for users. */
#pragma once

#define WH_COMPLETE_COMMAND "__complete"

/*
 * `words` are those after "whoheld", up to the one at the cursor, which may be empty. The first
 * line printed says what that one is, or in --name=value what the value is:
 *
 *   words       one of the lines that follow, each a word, a tab and a description
 *   command N   a part of another command, which starts at the Nth of `words`, counted from 1
 *   files, folders, pids, programs, nothing
 */
void wh_complete(char **words, int count);

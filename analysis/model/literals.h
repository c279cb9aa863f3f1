/* Source code without what may be secret. Strings keep their quotes, and lines their numbers. */
#pragma once

/* These return a new string, with "…" for the contents of each string literal, and no comments. */

/* NULL if the text is not Python's tokens, as nobody then knows what is a string. */
char *wh_blank_python(const char *source);
/* C or C++. */
char *wh_blank_c(const char *source);

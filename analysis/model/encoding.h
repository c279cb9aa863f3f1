/* The text of a source file as its compiler reads it. */
#pragma once

/* A new string with no byte order mark, and \n for each kind of newline. */
char *wh_plain_source(const char *bytes);

/* A new string in UTF-8, from the encoding that the text declares; NULL if that fails. */
char *wh_decode_python(const char *source);

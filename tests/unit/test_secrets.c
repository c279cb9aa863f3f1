/* What is left of command lines and of source code. */
#include "analysis/model/encoding.h"
#include "analysis/model/literals.h"
#include "probes/command_line.h"
#include "tests/unit/feed.h"

struct example {
    const char *given, *left;
};

/* Words are written with a | after each. */
static char *cut(const char *line)
{
    g_autofree char *words = g_strdelimit(g_strdup(line), "|", '\0');
    size_t size = wh_cut_command_line(words, strlen(line));
    for (size_t i = 0; i < size; i++)
        words[i] = (char)(words[i] ?: '|');
    return g_strndup(words, size);
}

static void check(char *(*function)(const char *), const struct example *examples)
{
    for (; examples->given; examples++) {
        g_autofree char *left = function(examples->given);
        assert_string_equal(left ?: "(nothing)", examples->left ?: "(nothing)");
    }
}

static void an_interpreter_keeps_its_script_or_module(void **state G_GNUC_UNUSED)
{
    check(cut,
          (const struct example[]){
              {"", ""},
              {"python|", "python|"},
              {"python3|app.py|secret|", "python3|app.py|"},
              {"python3.14t|-X|secret|-Wsecret|-uW|secret|-OO|app.py|-m|secret|",
               "python3.14t|app.py|"},
              {"python|-Xm|-Wc|app.py|", "python|app.py|"},
              {"python|-X|-c|app.py|", "python|app.py|"},
              {"python|-um|pkg|secret|", "python|-m|pkg|"},
              {"python|-Bumpkg|secret|", "python|-mpkg|"},
              {"python|-m|", "python|-m|"},
              {"python|-X|", "python|"},
              {"python|-c|secret|secret|", "python|-c|"},
              {"python|-Icsecret|secret|", "python|-c|"},
              {"python|-|secret|", "python|-|"},
              {"python|--|app.py|secret|", "python|app.py|"},
              {"python|--|-c|secret|", "python|--|-c|"},
              {"python|--check-hash-based-pycs|always|app.py|secret|", "python|app.py|"},
              {"python|--future|secret|app.py|", "python|"},
              {"python|-Z|secret|app.py|", "python|"},
              {"/bin/python3.11-dbg|-X dev|/bin/tool|secret|", "/bin/python3.11-dbg|/bin/tool|"},
              {"/my env/bin/python|my app.py|secret|", "/my env/bin/python|my app.py|"},
              {0},
          });
}

static void any_other_program_keeps_only_its_name(void **state G_GNUC_UNUSED)
{
    check(cut, (const struct example[]){
                   {"uwsgi|--socket|secret|", "uwsgi|"},
                   {"/bin/python-server|secret|", "/bin/python-server|"},
                   {"/python/server|secret|", "/python/server|"},
                   {"gunicorn: worker [secret]|||", "gunicorn:|"},
                   {"python app.py secret|secret|", "python|"},
                   {"/bin/python app.py secret/python|secret|", "/bin/python|"},
                   {"/bin/server --key secret --with=/bin/python|secret|", "/bin/server|"},
                   {0},
               });
}

static void a_second_cut_changes_nothing(void **state G_GNUC_UNUSED)
{
    static const char *const words[] = {"-", "--", "-m", "-um", "-ma", "-c", "-X", "-u", "a", ""};
    for (unsigned number = 0; number < 10000; number++) {
        g_autofree char *line =
            g_strdup_printf("python|%s|%s|%s|%s|", words[number % 10], words[number / 10 % 10],
                            words[number / 100 % 10], words[number / 1000]);
        g_autofree char *once = cut(line);
        g_autofree char *twice = cut(once);
        assert_string_equal(once, twice);
    }
}

static void python_loses_its_strings_and_comments(void **state G_GNUC_UNUSED)
{
    check(wh_blank_python,
          (const struct example[]){
              {"f('a#', \"\", b'\\'a') # it's", "f('…', \"\", b'…') "},
              {"r'\\'a' + r'\\\\' + x", "r'…' + r'…' + x"},
              {"f('''a\na ' # a\n\na''', x)", "f('''…\n…\n\n…''', x)"},
              {"'a\\\na' + x", "'…\n…' + x"},
              {"'''a\\''''; '''''a'''", "'''…'''; '''…'''"},
              {"f'{d['a']}a' + T\"{\"a\"}\"", "f'…' + T\"…\""},
              {"f'{f'{'}'}'}a' + x", "f'…' + x"},
              {"f'{{' + f'{x:#x}' + f\"{x:'^{d[\"a\"]}}\"", "f'…' + f'…' + f\"…\""},
              {"Rf'\\{d['a']}' + f'{x[1:'}']}'", "Rf'…' + f'…'"},
              {"f'{x # it's }\n}a' + x", "f'…\n…' + x"},
              {"if'{' in x: 'a'", "if'…' in x: '…'"},
              {"it's no Python\n'", NULL},
              {"f'{x", NULL},
              {"key: ${a}", NULL},
              {0},
          });
}

static void deep_nesting_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) source = g_string_new(NULL);
    for (int i = 0; i < 1000000; i++)
        g_string_append(source, "f'{");
    assert_null(wh_blank_python(source->str));
}

static void c_loses_its_strings_and_comments(void **state G_GNUC_UNUSED)
{
    check(wh_blank_c, (const struct example[]){
                          {"f(\"a\\\"//\", '\"', x / y); // it's", "f(\"…\", '…', x / y);  "},
                          {"x /* a\na */ y /*/ a */ z", "x  \n  y   z"},
                          {"// a\\\na\nx /\\\n* a */", " \n \nx  \n "},
                          {"\"a\\\na\" x", "\"…\n…\" x"},
                          {"u8R\"d(a)\"\na)d\" x", "u8R\"…\n…\" x"},
                          {"f(1'000, L'a', \"a'\")", "f(1'000, L'…', \"…\")"},
                          {"#error don't\n\"a\" x", "#error don…\n\"…\" x"},
                          {"R\"(a", "R…"},
                          {0},
                      });
}

static void source_is_read_in_its_own_encoding(void **state G_GNUC_UNUSED)
{
    check(wh_plain_source, (const struct example[]){{"\xef\xbb\xbfx\r\ny\rz", "x\ny\nz"}, {0}});
    check(wh_decode_python,
          (const struct example[]){
              {"#!/bin/python\n# -*- coding: latin-1-unix -*-\n\xe9",
               "#!/bin/python\n# -*- coding: latin-1-unix -*-\né"},
              {"# coding=shift_jis\n'\x95\\' '\\''", "# coding=shift_jis\n'表' '\\''"},
              {"# coding: utf_8_sig\né", "# coding: utf_8_sig\né"},
              {"x\n# coding: latin-1\né", "x\n# coding: latin-1\né"},
              {"# coding: unknown\n", NULL},
              {0},
          });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interpreter_keeps_its_script_or_module),
        cmocka_unit_test(any_other_program_keeps_only_its_name),
        cmocka_unit_test(a_second_cut_changes_nothing),
        cmocka_unit_test(python_loses_its_strings_and_comments),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(c_loses_its_strings_and_comments),
        cmocka_unit_test(source_is_read_in_its_own_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

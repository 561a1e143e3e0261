/* The user's C functions, which a definition names as hooks, encoders, checksums and mutators. */
#include <ctype.h>

#include "check/check.h"

/* Whether the name stands before a bracket. The C compiler judges the rest. */
static bool mentions(const struct bfzc_list *sources, const char *name)
{
    for (size_t i = 0; i < sources->count; i++) {
        const char *text = (const char *)((const struct bfzc_source **)sources->items)[i]->text.data;
        for (const char *at = strstr(text, name); at; at = strstr(at + 1, name)) {
            const char *after = at + strlen(name);
            if ((at == text || (!isalnum((unsigned char)at[-1]) && at[-1] != '_')) &&
                after[strspn(after, " \t\r\n")] == '(')
                return true;
        }
    }
    return false;
}

/* The words of C up to C23 and of GNU C, and the names that are kept for the C compiler and the generated file. */
static bool is_reserved(const char *name)
{
    static const char words[] =
        " alignas alignof asm auto bool break case char const constexpr continue default defined do double else enum"
        " extern false float for goto if inline int long main nullptr register restrict return short signed sizeof"
        " static static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void"
        " volatile while ";
    for (const char *at = strstr(words, name); at; at = strstr(at + 1, name)) {
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    }
    return (name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]))) ||
           strncmp(name, "bfzc_", strlen("bfzc_")) == 0 || strncmp(name, "BFZ_", strlen("BFZ_")) == 0;
}

bool bfzc_use_function(struct bfzc_program *program, const struct bfzc_expr *use, const char *type)
{
    struct bfzc_context *context = program->context;
    const char *name = bfzc_expr_text(use);
    const char *earlier_type = bfzc_map_get(&program->function_types, 0, use->text);
    if (earlier_type && strcmp(earlier_type, type) != 0)
        bfzc_error(context, use->span, "wrong-type", "'%s' is used as a %s, so it cannot be a %s too", name,
                   earlier_type, type);
    if (earlier_type)
        return true;
    if (!bfzc_is_name(use->text) || (!mentions(&program->sources, name) && !mentions(&program->linked, name)))
        return false;
    if (is_reserved(name))
        bfzc_error(context, use->span, "bad-name",
                   "'%s' is reserved in the generated C, so no function can have that name", name);
    *bfzc_map_slot(context, &program->function_types, 0, use->text) = (void *)type;
    *BFZC_ADD(context, &program->functions, struct bfzc_function) = (struct bfzc_function){name, type};
    return true;
}

const char *bfzc_option_function(struct bfzc_program *program, const struct bfzc_given *options, enum bfzc_option_id id,
                                 const char *type)
{
    const struct bfzc_given *given = bfzc_option(options, id);
    if (!given)
        return NULL;
    const char *name = bfzc_expr_text(given->expr);
    if (!bfzc_use_function(program, given->expr, type))
        bfzc_error(program->context, given->span, "unknown-function",
                   "no C file has a function '%s'; name its file with source \"FILE.c\";", name);
    return name;
}

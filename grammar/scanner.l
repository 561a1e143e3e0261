/* The words of the definition language. */
%option reentrant bison-bridge bison-locations noyywrap nodefault noinput nounput never-interactive 8bit
%option prefix="bfzc_yy" extra-type="struct bfzc_syntax *"
%option noyyalloc noyyrealloc noyyfree

%{
#include "parser.h"

#define YYSTYPE BFZC_YYSTYPE
#define YYLTYPE BFZC_YYLTYPE
#define TEXT bfz_bytes_of(yytext, (size_t)yyleng)
#define YY_USER_ACTION *yylloc = advance(yyextra, (uint32_t)yyleng);
#define WORD(token) { yylval->expr = bfzc_literal_word(yyextra, BFZC_EXPR_NAME, TEXT); return token; }

static struct bfzc_span advance(struct bfzc_syntax *syntax, uint32_t length)
{
    uint32_t end = syntax->whole.end;
    syntax->token = (struct bfzc_span){syntax->whole.source, BFZ_MIN(syntax->at, end), BFZ_MIN(syntax->at + length, end)};
    syntax->at += length;
    return syntax->token;
}

static int refuse(struct bfzc_syntax *syntax, const char *message)
{
    bfzc_error(syntax->context, syntax->token, "syntax", "%s", message);
    syntax->context->incomplete = true;
    return BFZC_YYerror;
}
%}

NAME    [A-Za-z_][A-Za-z0-9_]*
INSIDE  ([^"\\\r\n]|\\[^\r\n])*

%%
%{
    int first_token = yyextra->first_token;
    yyextra->first_token = 0;
    if (first_token)
        return first_token;
    yyextra->previous = yyextra->token;
%}

[ \t\r\n\f]+
("#"|"//")[^\r\n]*
"/*"([^*]|"*"+[^*/])*"*"+"/"
"/*"([^*]|"*"+[^*/])*"*"*   return refuse(yyextra, "this comment is never closed");

"if"            return T_IF;
"for"           return T_FOR;
"in"            return T_IN;
"block"|"let"|"bits"|"choice" WORD(T_BLOCK)
"capture"       WORD(T_CAPTURE)
"const"         WORD(T_CONST)
"define"        WORD(T_DEFINE)
"dictionary"    WORD(T_DICTIONARY)
"endian"        WORD(T_ENDIAN)
"expect"        WORD(T_EXPECT)
"forbid"        WORD(T_FORBID)
"greeting"      WORD(T_GREETING)
"hooks"         WORD(T_HOOKS)
"include"       WORD(T_INCLUDE)
"probe"         WORD(T_PROBE)
"protocol"      WORD(T_PROTOCOL)
"reply"         WORD(T_REPLY)
"request"       WORD(T_REQUEST)
"session"       WORD(T_SESSION)
"source"        WORD(T_SOURCE)
"start_tls"     WORD(T_START_TLS)
"target"        WORD(T_TARGET)
"var"           WORD(T_VAR)
{NAME}          WORD(T_NAME)

"$"{NAME} {
    yylval->expr = bfzc_literal_word(yyextra, BFZC_EXPR_VARIABLE, bfz_bytes_slice(TEXT, 1, SIZE_MAX));
    return T_VARIABLE;
}
[0-9][A-Za-z0-9_]*|[0-9]+"."[0-9][A-Za-z0-9_]*|[0-9]+("."[0-9]+)?[eE][-+][0-9]+ {
    yylval->expr = bfzc_literal_number(yyextra, TEXT);
    return T_NUMBER;
}
\"{INSIDE}\"    { yylval->expr = bfzc_literal_string(yyextra, TEXT); return T_BYTES; }
x\"[^";]*\"     { yylval->expr = bfzc_literal_hex(yyextra, TEXT); return T_BYTES; }
re\"{INSIDE}\" {
    yylval->expr = bfzc_literal_word(yyextra, BFZC_EXPR_PATTERN, bfz_bytes_of(yytext + 3, (size_t)yyleng - 4));
    return T_PATTERN;
}
(x|re)?\"       return refuse(yyextra, "this quote is never closed");

"..."           return T_SLOT;
"->"            return T_ARROW;
"&&"            return T_AND;
"||"            return T_OR;
"=="            return T_EQUAL;
"!="            return T_UNEQUAL;
"<="            return T_LESS_EQUAL;
">="            return T_GREATER_EQUAL;
"<<"            return T_SHIFT_LEFT;
">>"            return T_SHIFT_RIGHT;
[{(\[] {
    if (++yyextra->nesting > BFZC_MAX_NESTING + 2)
        bfzc_over_limit(yyextra->context, *yylloc, "brackets are nested more than %d deep", BFZC_MAX_NESTING);
    return yytext[0];
}
[})\]]          { if (yyextra->nesting > 0) yyextra->nesting--; return yytext[0]; }
[-+*/%&|^~!<>=?:;,.] return yytext[0];

'[^'\r\n]*'     return refuse(yyextra, "strings take double quotes");
\xe2\x80[\x9c\x9d] return refuse(yyextra, "this is a typographic quote; strings take plain ones");
[\x80-\xff]+|.  return refuse(yyextra, "this character has no meaning here");
<<EOF>>         { *yylloc = advance(yyextra, 0); return 0; }
%%

/* The scanner lives in the scratch arena, so that an attempt may end at any point. */
void *yyalloc(yy_size_t size, yyscan_t scanner)
{
    struct bfzc_context *context = yyget_extra(scanner)->context;
    void *memory = bfz_arena_take(&context->scratch, size);
    if (!memory)
        bfzc_out_of_memory(context);
    return memory;
}

/* It scans from memory, so no buffer of its own ever grows. */
void *yyrealloc(void *memory, yy_size_t size, yyscan_t scanner)
{
    (void)memory;
    (void)size;
    bfzc_out_of_memory(yyget_extra(scanner)->context);
}

void yyfree(void *memory, yyscan_t scanner)
{
    (void)memory;
    (void)scanner;
}

void bfzc_syntax_run(struct bfzc_syntax *syntax, struct bfz_bytes text)
{
    /* flex scans a token again from its start at each NUL in it. */
    const uint8_t *nul = text.length ? memchr(text.data, 0, text.length) : NULL;
    if (nul) {
        syntax->at += (uint32_t)(nul - text.data);
        advance(syntax, 1);
        refuse(syntax, "this is a NUL byte, which text does not have; in a string write \\0");
        return;
    }
    yyscan_t scanner;
    bfz_arena_reset(&syntax->context->scratch);
    yylex_init_extra(syntax, &scanner);
    yy_scan_bytes((const char *)text.data, (int)text.length, scanner);
    bfzc_yyparse(scanner, syntax);
}

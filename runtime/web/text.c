#include "web/text.h"

#include "core/basics/text.h"

static json_t *safe_string(struct bfz_bytes text, const char *indent)
{
    struct bfz_buffer safe = {0};
    bfz_text_safe(&safe, text, indent);
    return bfz_json_take(&safe);
}

json_t *bfz_page_line(struct bfz_bytes text)
{
    return safe_string(text, NULL);
}

json_t *bfz_page_lines(struct bfz_bytes text)
{
    return safe_string(text, "");
}

json_t *bfz_page_number(int64_t number)
{
    return json_sprintf("%lld", (long long)number);
}

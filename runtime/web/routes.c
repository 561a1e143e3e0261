#include "web/routes.h"

#include "platform/clock.h"
#include "record/sql.h"
#include "web/overview.h"
#include "web/search.h"
#include "web/session.h"
#include "web/text.h"
#include "web/traffic.h"

enum { USUAL_CASES = 50, MOST_CASES = 1000, SEARCH_US = 50000, MAX_BODY_BYTES = 1024 };

extern const struct bfz_bytes bfz_page_page_html, bfz_page_page_css, bfz_page_dom_js, bfz_page_source_js,
    bfz_page_traffic_js, bfz_page_findings_js, bfz_page_progress_js, bfz_page_chart_js, bfz_page_session_js,
    bfz_page_cases_js, bfz_page_tested_js, bfz_page_main_js;

/* The functions that return false have answered the request. */

static bool refuse(struct bfz_web_request *request, int status, const char *reason)
{
    json_t *text = bfz_page_line(bfz_bytes_from_text(reason));
    bfz_web_reply_error(request, status, text ? json_string_value(text) : "out of memory");
    json_decref(text);
    return false;
}

/* Leaves `out` as it is if the parameter is not given. */
static bool read_number(struct bfz_web_request *request, const char *name, int64_t most, int64_t *out)
{
    const char *text = bfz_web_query(request, name);
    struct bfz_number number = bfz_signed(*out);
    struct bfz_error error = {0};
    if ((text && !bfz_number_parse(bfz_bytes_from_text(text), &number)) || number.negative ||
        number.bits > (uint64_t)most)
        bfz_fail(&error, "'%s' takes a whole number from 0 to %lld", name, (long long)most);
    *out = (int64_t)number.bits;
    return !bfz_failed(&error) || refuse(request, BFZ_WEB_BAD_REQUEST, error.text);
}

/* A view reads the record as it was at one moment, which in SQLite's WAL mode keeps no writer waiting. */
static bool begin_reading(struct bfz_web_request *request, struct bfz_page *page)
{
    struct bfz_error error = {0};
    if (!page->store)
        page->store = bfz_store_open(page->where.record, false, &error);
    if (!page->store)
        return refuse(request, BFZ_WEB_FAILED, error.text);
    bfz_store_show(page->store, page->labels.secrets);
    bfz_store_hold(page->store);
    return true;
}

static bool end_reading(struct bfz_web_request *request, struct bfz_page *page, bool is_found)
{
    struct bfz_error error = {0};
    if (!bfz_store_commit(page->store, false, &error))
        return refuse(request, BFZ_WEB_FAILED, error.text);
    return is_found || refuse(request, BFZ_WEB_NOT_FOUND, "the record does not have it");
}

static void answer(struct bfz_web_request *request, struct bfz_page *page, json_t *view)
{
    if (end_reading(request, page, !json_is_null(view)))
        bfz_web_reply_json(request, view);
    else
        json_decref(view);
}

static void get_run(struct bfz_web_request *request, void *page)
{
    if (begin_reading(request, page))
        answer(request, page, bfz_page_run(page));
}

static void get_session(struct bfz_web_request *request, void *page)
{
    if (begin_reading(request, page))
        answer(request, page, bfz_page_session(page));
}

static bool read_outcome(struct bfz_web_request *request, int *out)
{
    const char *name = bfz_web_query(request, "outcome");
    if (!name || !*name)
        return true;
    *out = strcmp(name, "not-ok") == 0 ? BFZ_NOT_OK : bfz_name_place(bfz_outcome_names, name);
    return *out != BFZ_ANY_OUTCOME ||
           refuse(request, BFZ_WEB_BAD_REQUEST, "'outcome' takes an outcome's name, or not-ok");
}

static void get_cases(struct bfz_web_request *request, void *page)
{
    const char *words = bfz_web_query(request, "search");
    struct bfz_case_search search = {words ? words : "", BFZ_ANY_OUTCOME, .until_us = bfz_now_us() + SEARCH_US};
    int64_t most = USUAL_CASES;
    if (read_number(request, "from", INT64_MAX, &search.from) && read_number(request, "most", MOST_CASES, &most) &&
        read_outcome(request, &search.outcome) && begin_reading(request, page)) {
        search.most = (size_t)most;
        answer(request, page, bfz_page_cases(page, &search));
    }
}

static void get_case(struct bfz_web_request *request, void *page)
{
    int64_t number = -1;
    if (read_number(request, "number", INT64_MAX, &number) && begin_reading(request, page))
        answer(request, page, bfz_page_case(page, number));
}

static void get_finding(struct bfz_web_request *request, void *page)
{
    int64_t id = -1;
    if (read_number(request, "finding", UINT32_MAX, &id) && begin_reading(request, page))
        answer(request, page, bfz_page_finding(page, id));
}

static void get_message(struct bfz_web_request *request, void *data)
{
    struct bfz_page *page = data;
    struct bfz_buffer bytes = {0};
    int64_t finding = 0;
    int64_t which = -1;
    int64_t position = -1;
    if (!read_number(request, "finding", UINT32_MAX, &finding) || !read_number(request, "place", INT64_MAX, &which) ||
        !read_number(request, "position", INT64_MAX, &position) || !begin_reading(request, page))
        return;
    bool is_found = bfz_page_message(page, finding, which, position, &bytes);
    if (bytes.failed)
        bfz_fail_memory(&page->store->error);
    if (end_reading(request, page, is_found))
        bfz_web_reply(request, BFZ_WEB_OK, "application/octet-stream", bfz_buffer_bytes(&bytes));
    bfz_buffer_release(&bytes);
}

static void post_pause(struct bfz_web_request *request, void *data)
{
    const struct bfz_page *page = data;
    json_t *is_paused = json_object_get(bfz_web_body(request), "is_paused");
    if (!page->link) {
        refuse(request, BFZ_WEB_CONFLICT, "only the page that 'run' serves can pause it");
    } else if (!json_is_boolean(is_paused)) {
        refuse(request, BFZ_WEB_BAD_REQUEST, "'is_paused' takes true or false");
    } else {
        page->link->is_paused = json_is_true(is_paused);
        bfz_web_reply_json(request, json_pack("{s:O}", "is_paused", is_paused));
    }
}

const struct bfz_web_route bfz_page_routes[] = {
    {"/", .asset = &bfz_page_page_html},
    {"/base.css", .asset = &bfz_web_base_css},
    {"/page.css", .asset = &bfz_page_page_css},
    {"/dom.js", .asset = &bfz_page_dom_js},
    {"/source.js", .asset = &bfz_page_source_js},
    {"/traffic.js", .asset = &bfz_page_traffic_js},
    {"/findings.js", .asset = &bfz_page_findings_js},
    {"/progress.js", .asset = &bfz_page_progress_js},
    {"/chart.js", .asset = &bfz_page_chart_js},
    {"/session.js", .asset = &bfz_page_session_js},
    {"/cases.js", .asset = &bfz_page_cases_js},
    {"/tested.js", .asset = &bfz_page_tested_js},
    {"/main.js", .asset = &bfz_page_main_js},
    {"/api/run", .get = get_run},
    {"/api/session", .get = get_session},
    {"/api/cases", .get = get_cases},
    {"/api/case", .get = get_case},
    {"/api/finding", .get = get_finding},
    {"/api/message", .get = get_message},
    {"/api/pause", .post = post_pause},
    {0},
};

struct bfz_web *bfz_page_start_server(struct bfz_page *page, uint16_t port, void (*gives_up)(void),
                                      struct bfz_error *error)
{
    struct bfz_web_options options = {.port = port,
                                      .or_next_port = true,
                                      .max_body_bytes = MAX_BODY_BYTES,
                                      .routes = bfz_page_routes,
                                      .data = page,
                                      .gives_up = gives_up};
    struct bfz_error all_taken = {0};
    struct bfz_web *web = bfz_web_start(&options, &all_taken);
    if (web)
        return web;
    options.port = 0;
    return bfz_web_start(&options, error);
}

/* `open`: a record's page. */
#include "cli/commands.h"
#include "cli/hiding.h"
#include "cli/page.h"
#include "cli/terminal.h"
#include "platform/program.h"
#include "report/load.h"

static void serve_until_stopped(struct bfz_invocation *invocation, struct bfz_page *page)
{
    bfz_program_hold_stops();
    bfz_program_outlive_readers();
    if (page->warning)
        bfz_say(NULL, page->warning);
    struct bfz_web *server = bfz_page_serve(invocation, page, bfz_program_request_stop, &invocation->error);
    if (server) {
        bfz_say(NULL, "press Ctrl-C to end");
        bfz_program_await_stop();
    }
    if (!bfz_web_stop(server))
        bfz_fail_memory(&invocation->error);
}

int bfz_command_open(struct bfz_invocation *invocation)
{
    struct bfz_error damage = {0};
    struct bfz_store *store = bfz_record_load(bfz_operand(invocation), &damage);
    struct bfz_page page = {0};
    if (!store)
        return bfz_fail(&invocation->error, "%s", damage.text);
    if (bfz_hide_recorded(invocation, store) &&
        bfz_page_prepare(invocation, store, bfz_operand(invocation), &page, &invocation->error)) {
        page.warning = bfz_failed(&damage) ? damage.text : NULL;
        serve_until_stopped(invocation, &page);
    }
    bfz_labels_release(&page.labels);
    bfz_store_close(store);
    return BFZ_EXIT_INTERRUPTED;
}

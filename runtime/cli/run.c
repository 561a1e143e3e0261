/* `run`: sets a campaign up, and reports on it. */
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "cli/page.h"
#include "cli/progress.h"
#include "exchange/target.h"
#include "platform/files.h"
#include "record/load.h"

#define RESULTS_FOLDER "bfz-results"

struct runner {
    struct bfz_invocation *invocation;
    struct bfz_choice choice;
    struct bfz_rig rig;
    struct bfz_display display;
    const char *path; /* of the record */
    char usual_path[sizeof RESULTS_FOLDER + 48];
    struct bfz_recording recording;
    struct bfz_recorder *recorder;
    struct bfz_store *seeds;
    struct bfz_live_page *page;
};

static void show_progress(void *data, const struct bfz_progress *progress)
{
    struct runner *runner = data;
    bfz_display_progress(&runner->display, progress);
    bfz_live_page_update(runner->page, progress);
}

static bool read_passes(const char *text, uint64_t *passes, struct bfz_error *error)
{
    enum { USUAL = 10, MOST = 100000 };
    struct bfz_number number = bfz_unsigned(USUAL);
    bool is_all = text && strcmp(text, "all") == 0;
    bool is_valid = !text || is_all || (bfz_number_parse(bfz_bytes_from_text(text), &number) && number.bits <= MOST);
    *passes = is_all ? BFZ_ALL_PASSES : number.bits;
    return is_valid || bfz_fail(error, "--record-passes is 'all' or a number up to %d, not '%s'", MOST, text);
}

static bool open_resumed(struct runner *runner)
{
    struct bfz_invocation *invocation = runner->invocation;
    const struct bfz_options *options = &invocation->options;
    if (options->db && !bfz_is_same_file(options->db, options->resume))
        return bfz_fail(&invocation->error,
                        "--resume writes into the record that it names, so --db cannot name another");
    struct bfz_store *store = runner->recording.store = bfz_store_open(options->resume, true, &invocation->error);
    bool is_ours = store && bfz_store_is_of(store, invocation->protocol);
    const char *kept = store ? bfz_store_text(store, "options") : "";
    runner->path = options->resume;
    if (!store || !bfz_store_commit(store, false, &invocation->error))
        return false;
    if (!is_ours)
        return bfz_fail(&invocation->error,
                        "'%s' is from another definition, whose case numbers mean other cases, so it cannot be resumed",
                        options->resume);
    return bfz_options_read_kept(invocation, kept, true);
}

static bool create_record(struct runner *runner)
{
    enum { MOST_IN_ONE_SECOND = 1000 };
    struct bfz_invocation *invocation = runner->invocation;
    int64_t now_ms = bfz_wall_ms();
    char stamp[24];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){now_ms / 1000}, &parts));
    if (!invocation->options.db && !bfz_make_folders(RESULTS_FOLDER, &invocation->error))
        return false;
    /* Several runs may start in one folder in one second. */
    for (int run = 1; !runner->recording.store; run++) {
        struct bfz_error error = {0};
        snprintf(runner->usual_path, sizeof runner->usual_path,
                 run == 1 ? RESULTS_FOLDER "/run-%s.db" : RESULTS_FOLDER "/run-%s-%d.db", stamp, run);
        runner->path = invocation->options.db ? invocation->options.db : runner->usual_path;
        runner->recording.store = bfz_store_create(runner->path, now_ms, &error);
        if (bfz_failed(&error) &&
            (invocation->options.db || run == MOST_IN_ONE_SECOND || access(runner->path, F_OK) != 0))
            return bfz_fail(&invocation->error, "%s", error.text);
    }
    return true;
}

/* A resumed run adds to its JSON Lines, after the last whole line. Even the first may be torn. */
static int reopen_lines(const char *path, struct bfz_error *error)
{
    static const char start[] = "{\"type\":\"run\"";
    char found[sizeof start - 1];
    int file = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    ssize_t length = file >= 0 ? pread(file, found, sizeof found, 0) : -1;
    if (length < 0 || memcmp(found, start, (size_t)length) != 0) {
        if (file >= 0)
            close(file);
        return bfz_create_new(path, error);
    }
    off_t end = lseek(file, 0, SEEK_END);
    for (char last = 0; end > 0 && pread(file, &last, 1, end - 1) == 1 && last != '\n';)
        end--;
    if (ftruncate(file, end) == 0)
        return file;
    bfz_fail(error, "cannot write '%s': %s", path, strerror(errno));
    close(file);
    return -1;
}

static bool open_lines(struct runner *runner)
{
    struct bfz_invocation *invocation = runner->invocation;
    const char *path = invocation->options.output;
    if (!path)
        return true;
    if (bfz_is_same_file(path, runner->path))
        return bfz_fail(&invocation->error, "--output names the record itself");
    int file = strcmp(path, "-") == 0       ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
               : invocation->options.resume ? reopen_lines(path, &invocation->error)
                                            : bfz_create_new(path, &invocation->error);
    runner->recording.lines = file >= 0 ? fdopen(file, "a") : NULL;
    return runner->recording.lines || bfz_fail(&invocation->error, "cannot write '%s': %s", path, strerror(errno));
}

static bool set_facts(struct runner *runner)
{
    const struct bfz_protocol *protocol = runner->invocation->protocol;
    const struct bfz_settings *settings = runner->rig.settings;
    struct bfz_store *store = runner->recording.store;
    struct bfz_buffer kept = {0};
    bfz_options_write_kept(&runner->invocation->options, &kept);
    const char *const texts[][2] = {{"protocol", protocol->name},
                                    {"digest", protocol->digest},
                                    {"version", BFZ_VERSION},
                                    {"target", settings->target},
                                    {"target_cmd", settings->target_cmd},
                                    {"monitor_cmd", settings->monitor_cmd},
                                    {"shards", NULL},
                                    {"merged_runs", NULL},
                                    {"feedback", runner->invocation->options.feedback},
                                    {"options", bfz_buffer_text(&kept)}};
    if (kept.failed) {
        bfz_buffer_release(&kept);
        return bfz_fail_memory(&runner->invocation->error);
    }
    for (size_t i = 0; i < BFZ_COUNT_OF(texts); i++)
        bfz_store_set_text(store, texts[i][0], bfz_bytes_from_text(texts[i][1] ? texts[i][1] : ""));
    bfz_store_set_number(store, "target_is_local", bfz_trusts_recorded_target(protocol, settings->target));
    bfz_store_set_number(store, "is_datagram", runner->rig.endpoint.transport->is_datagram);
    bfz_store_set_number(store, "port", runner->rig.endpoint.port);
    bfz_buffer_release(&kept);
    return bfz_store_commit(store, false, &runner->invocation->error);
}

static bool can_have_instances(const struct bfz_settings *settings, struct bfz_error *error)
{
    bool has_own_place =
        settings->target_cmd && (strstr(settings->target, "{port}") || strstr(settings->target_cmd, "{file}"));
    return settings->instances == 1 || has_own_place ||
           bfz_fail(error,
                    "--instances needs a --target-cmd with {port} in it, so that each copy has a port of its own");
}

static bool is_instrumented(struct bfz_rig *rig, struct bfz_error *error)
{
    return !rig->coverage.counts || bfz_coverage_measure(&rig->coverage) ||
           bfz_fail(error, "the target reports no coverage: build it with afl-clang-fast, run it as this user and "
                           "leave it its environment; or use --feedback replies");
}

/* What is wrong with the files is said before the target is touched, and a target that is not there leaves none. */
static bool prepare(struct runner *runner)
{
    struct bfz_invocation *invocation = runner->invocation;
    const struct bfz_options *options = &invocation->options;
    const struct bfz_settings *settings = &options->settings;
    struct bfz_error *error = &invocation->error;
    const char *const new_files[] = {options->db, options->output};
    for (size_t i = 0; i < BFZ_COUNT_OF(new_files) && !options->resume; i++) {
        if (new_files[i] && access(new_files[i], F_OK) == 0)
            return bfz_refuse_to_overwrite(new_files[i], error);
    }
    if (settings->restart_interval != BFZ_UNLIMITED && !settings->target_cmd && !settings->restart_cmd &&
        !invocation->protocol->hooks.restart)
        return bfz_fail(error, "--restart-interval needs a way to restart: --target-cmd or --restart-cmd");
    /* The corpus may be the record that is resumed, whose locks a later fclose would drop. */
    if (!read_passes(options->record_passes, &runner->recording.passes, error) ||
        (options->corpus && !(runner->seeds = bfz_record_load(options->corpus, error))) || bfz_failed(error) ||
        (options->resume && !open_resumed(runner)) || !bfz_choose_cases(invocation, true, &runner->choice) ||
        !bfz_choose_target(invocation, runner->recording.store) || !can_have_instances(settings, error) ||
        !bfz_connect(invocation, &runner->rig, bfz_display_notice, &runner->display) ||
        !is_instrumented(&runner->rig, error) || (!options->resume && !create_record(runner)) || !set_facts(runner) ||
        !open_lines(runner))
        return false;
    runner->display.feedback = options->feedback;
    runner->recording.dump = options->text_dump ? stdout : NULL;
    runner->recorder = bfz_recorder_new(&runner->recording, error);
    return runner->recorder != NULL;
}

static int conclude(struct runner *runner, enum bfz_run_state state)
{
    struct bfz_invocation *invocation = runner->invocation;
    struct bfz_store *store = bfz_recorder_pause(runner->recorder);
    struct bfz_buffer text = {0};
    bfz_display_clear(&runner->display);
    bfz_target_stop(&runner->rig, NULL);
    /* What ended the run comes before what then went wrong with the report. */
    if (bfz_failed(&runner->rig.error))
        bfz_fail(&invocation->error, "%s", runner->rig.error.text);
    int status = bfz_summarise(invocation, store, runner->path, &text);
    if (bfz_is_output_taken(&invocation->options))
        fputs(bfz_buffer_text(&text), stderr);
    else
        bfz_print(&text, &invocation->error);
    text.length = 0;
    bfz_buffer_add_text(&text,
                        state == BFZ_EXHAUSTED ? "the record is " : "to go on, run the same command with --resume ");
    bfz_text_shell_word(&text, bfz_bytes_from_text(runner->path));
    const char *advice = bfz_buffer_text(&text);
    if (!text.failed)
        bfz_say(NULL, advice);
    bfz_buffer_release(&text);
    if (state == BFZ_EXHAUSTED)
        bfz_suggest_combinations(invocation, &runner->choice);
    bool written = bfz_write_exports(invocation, store, runner->path);
    return !written || (status == BFZ_EXIT_CLEAN && state == BFZ_LOST) ? BFZ_EXIT_FAILED : status;
}

int bfz_command_run(struct bfz_invocation *invocation)
{
    struct runner runner = {.invocation = invocation, .recording = {.protocol = invocation->protocol}};
    int status = BFZ_EXIT_FAILED;
    bfz_display_init(&runner.display, invocation->options.settings.duration_ms);
    if (prepare(&runner)) {
        runner.page = bfz_live_page_start(invocation, runner.recording.store, runner.path);
        struct bfz_campaign_plan plan = {&runner.rig,
                                         &runner.choice.selection,
                                         runner.choice.is_single ? &runner.choice.single : NULL,
                                         runner.recorder,
                                         show_progress,
                                         &runner,
                                         bfz_live_page_is_paused(runner.page),
                                         runner.seeds};
        bfz_rig_notice(&runner.rig, "fuzzing %s, into %s", bfz_buffer_text(&runner.rig.url), runner.path);
        status = conclude(&runner, bfz_campaign_run(&plan));
    }
    bfz_live_page_stop(runner.page);
    bfz_recorder_free(runner.recorder);
    if (runner.recording.lines && fclose(runner.recording.lines) != 0)
        bfz_fail(&invocation->error, "cannot write the --output file: %s", strerror(errno));
    /* A run that never started leaves no record. */
    (runner.recorder || invocation->options.resume ? bfz_store_close : bfz_store_discard)(runner.recording.store);
    bfz_store_close(runner.seeds);
    status = bfz_disconnect(invocation, &runner.rig, status);
    bfz_selection_release(&runner.choice.selection);
    return status;
}

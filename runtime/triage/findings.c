#include "triage/findings.h"

#include <stdlib.h>

#include "core/cases/id.h"

static bool is_text(const struct bfz_buffer *buffer, const char *text)
{
    return bfz_bytes_equal(bfz_buffer_bytes(buffer), bfz_bytes_from_text(text));
}

static void free_listed(struct bfz_listed_finding *listed)
{
    bfz_finding_release(&listed->finding);
    free(listed);
}

void bfz_findings_load(struct bfz_findings *findings, struct bfz_store *store)
{
    struct bfz_finding finding = {0};
    while (bfz_store_next_finding(store, &finding)) {
        struct bfz_listed_finding *listed = bfz_findings_add(findings);
        if (!listed)
            continue;
        listed->finding = finding;
        findings->last_id = finding.id;
        finding = (struct bfz_finding){.id = finding.id};
    }
}

void bfz_findings_release(struct bfz_findings *findings)
{
    BFZ_EACH (struct bfz_listed_finding *, listed, findings->list)
        free_listed(*listed);
    bfz_buffer_release(&findings->list);
}

size_t bfz_findings_count(const struct bfz_findings *findings)
{
    return BFZ_LENGTH(struct bfz_listed_finding *, findings->list);
}

struct bfz_listed_finding *bfz_findings_find(const struct bfz_findings *findings, const char *key)
{
    BFZ_EACH (struct bfz_listed_finding *, listed, findings->list) {
        if (*key && is_text(&(*listed)->finding.key, key))
            return *listed;
    }
    return NULL;
}

struct bfz_listed_finding *bfz_findings_by_id(const struct bfz_findings *findings, uint32_t id)
{
    BFZ_EACH (struct bfz_listed_finding *, listed, findings->list) {
        if ((*listed)->finding.id == id)
            return *listed;
    }
    return NULL;
}

struct bfz_listed_finding *bfz_findings_add(struct bfz_findings *findings)
{
    struct bfz_listed_finding *listed = malloc(sizeof *listed);
    if (!listed || !bfz_buffer_append(&findings->list, &listed, sizeof(struct bfz_listed_finding *))) {
        free(listed);
        bfz_fail_memory(findings->error);
        return NULL;
    }
    *listed = (struct bfz_listed_finding){.finding = {.id = ++findings->last_id, .times_seen = 1}};
    return listed;
}

void bfz_findings_remove(struct bfz_findings *findings, struct bfz_listed_finding *listed)
{
    size_t kept = 0;
    listed->finding.times_seen = 0;
    bfz_findings_save(findings, listed, false);
    BFZ_EACH (struct bfz_listed_finding *, other, findings->list) {
        if (*other != listed)
            *BFZ_AT(struct bfz_listed_finding *, findings->list, kept++) = *other;
    }
    findings->list.length = kept * sizeof(struct bfz_listed_finding *);
    free_listed(listed);
}

static bool has_signature(const struct bfz_findings *findings, const char *signature)
{
    BFZ_EACH (struct bfz_listed_finding *, listed, findings->list) {
        if (is_text(&(*listed)->finding.signature, signature))
            return true;
    }
    return false;
}

void bfz_findings_describe(struct bfz_findings *findings, struct bfz_listed_finding *listed,
                           const struct bfz_symptom *symptom, const struct bfz_case *test_case)
{
    struct bfz_finding *finding = &listed->finding;
    finding->kind = symptom->kind;
    finding->seen_by = symptom->seen_by;
    finding->number = test_case->number;
    finding->key.length = finding->signature.length = finding->output.length = finding->case_id.length = 0;
    bool needs_detail = *symptom->detail && has_signature(findings, symptom->signature);
    bfz_buffer_add_text(&finding->key, symptom->key);
    bfz_buffer_add_text(&finding->signature, symptom->signature);
    if (needs_detail)
        bfz_buffer_printf(&finding->signature, " (%s)", symptom->detail);
    bfz_buffer_add(&finding->output, bfz_buffer_bytes(&symptom->output));
    bfz_id_write(findings->protocol, test_case, &finding->case_id);
}

struct bfz_listed_finding *bfz_findings_group(struct bfz_findings *findings, struct bfz_listed_finding *listed,
                                              const struct bfz_symptom *symptom, const struct bfz_case *test_case)
{
    struct bfz_symptom located = *symptom;
    bfz_symptom_locate(&located, findings->protocol, test_case);
    struct bfz_listed_finding *same = bfz_findings_find(findings, located.key);
    if (!same || same == listed) {
        bfz_findings_describe(findings, listed, &located, test_case);
        return listed;
    }
    same->finding.times_seen += listed->finding.times_seen;
    same->is_unsaved = true;
    bfz_findings_remove(findings, listed);
    return same;
}

void bfz_findings_save(struct bfz_findings *findings, struct bfz_listed_finding *listed, bool durably)
{
    listed->is_unsaved = !bfz_recorder_put_finding(findings->recorder, &listed->finding, durably, findings->error);
}

void bfz_findings_save_changed(struct bfz_findings *findings)
{
    BFZ_EACH (struct bfz_listed_finding *, listed, findings->list) {
        if ((*listed)->is_unsaved && !(*listed)->is_in_triage)
            bfz_findings_save(findings, *listed, false);
    }
}

void bfz_finding_note(struct bfz_finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bfz_buffer_add_text(&finding->note, finding->note.length ? "; " : "");
    bfz_buffer_vprintf(&finding->note, format, arguments);
    va_end(arguments);
}

void bfz_finding_set_note(struct bfz_finding *finding, const char *note)
{
    finding->note.length = 0;
    bfz_buffer_add_text(&finding->note, note);
}

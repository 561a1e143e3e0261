// Keeps the panels up to date.
'use strict';

(() => {
    const LEAST_WAIT_MS = 1500;
    const LONGEST_WAIT_MS = 30000;
    // Waiting this many times as long as the fuzzer took to answer keeps the page's share of its machine small.
    const WAIT_FACTOR = 50;
    const hasTroubleChanged = changeWatcher();
    let run = null;
    let timer;

    function showTrouble(error) {
        const isGone = error instanceof Unreachable && run;
        byId('trouble').hidden = !error;
        if (isGone) {
            progressPanel.update({...run, live: null});
            progressPanel.showState(run.live ? 'Ended' : 'Disconnected', 'warn');
        }
        if (!hasTroubleChanged(error?.message ?? null) || !error) return;
        fill(byId('trouble'), isGone
            ? [element('p', `${run.live ? 'The run has ended' : 'The fuzzer has stopped serving this page'}, and this is what it last showed. To see the whole record:`), commandBox(run.open)]
            : error.message);
    }

    async function update() {
        const latest = await source.view('run');
        // Another run has taken this port.
        if (run?.facts.started_ms && (latest.facts.started_ms !== run.facts.started_ms || latest.record !== run.record)) location.reload();
        run = latest;
        for (const panel of [progressPanel, findingsPanel, chartPanel, testedPanel]) panel.update(run);
        await Promise.all([sessionPanel.update(run), casesPanel.update(run)]);
    }

    async function refresh() {
        performance.clearResourceTimings();
        const error = await update().catch(cause => cause);
        showTrouble(error);
        clearTimeout(timer);
        if (source.isSnapshot || !(error || run.live || isRunning(run))) return;
        const answeringMs = sum(performance.getEntriesByType('resource').map(entry => entry.responseStart - entry.requestStart));
        const waitMs = Math.min(Math.max(WAIT_FACTOR * answeringMs, LEAST_WAIT_MS), LONGEST_WAIT_MS);
        timer = setTimeout(() => document.hidden || refresh(), waitMs);
    }

    function followAddress() {
        const number = /^#case=(\d+)$/.exec(location.hash)?.[1];
        if (number) casesPanel.reveal(number);
    }

    byId('pause').addEventListener('click', () => source.pause(!run.live.is_paused).then(refresh, showTrouble));
    for (const list of document.querySelectorAll('.choices')) list.addEventListener('keydown', moveAmongChoices);
    document.addEventListener('visibilitychange', () => document.hidden || refresh());
    document.addEventListener('keydown', event => {
        if (event.key !== '/' || event.target === byId('search')) return;
        event.preventDefault();
        byId('search').focus();
    });
    window.addEventListener('hashchange', followAddress);
    refresh().then(followAddress);
})();

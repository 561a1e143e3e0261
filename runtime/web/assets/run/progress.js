// The run's state, its main figures and its outcomes.
'use strict';

const isRunning = run => run.facts.state === 'running';
const isUntested = run => run.facts.state === 'lost' || run.tested.shortfalls.some(shortfall => shortfall.fails_run);

const progressPanel = (() => {
    const RATE_WINDOW_MS = 3000;
    const STATES = {
        exhausted: ['Finished', 'good'], limited: ['Reached its limit', 'good'], stopped: ['Stopped at a finding', 'warn'],
        interrupted: ['Interrupted', 'warn'], lost: ['Lost its target', 'bad'], failed: ['Failed', 'bad'], imported: ['Imported', ''],
        incomplete: ['Shards are missing', 'warn'],
    };
    const NOT_RUN = {
        skipped: 'skipped, being too large, off the wire or not for this path or transport',
        put_off: 'put off, because they resemble a known crash',
        dropped: 'dropped by a crash threshold',
    };
    const samples = [];

    function showState(text, tone, activity) {
        if (byId('state').textContent !== text) byId('state').textContent = text;
        byId('state').className = `badge ${tone}`;
        byId('activity').textContent = activity ?? '';
    }

    function stateOf({live, facts}) {
        if (live && (facts.state ?? 'running') === 'running') return live.is_paused ? ['Paused', 'warn'] : ['Running', '', live.activity];
        if (facts.state === 'running') return ['Not finished', 'warn', 'still going, or killed'];
        return Object.hasOwn(STATES, facts.state) ? STATES[facts.state] : ['Unknown state', 'warn'];
    }

    function elapsedMs(run) {
        const earlier = Number(run.facts.elapsed_ms) || 0;
        if (isRunning(run) && run.live) return earlier + run.live.elapsed_ms;
        return !isRunning(run) && earlier ? earlier : (run.outcomes[0]?.steps.length ?? 0) * run.step_ms;
    }

    // Over the last few updates; null until there are two.
    function recentRate(run) {
        const now = {ms: run.live.elapsed_ms, cases: run.cases};
        samples.push(now);
        while (samples.length > 2 && now.ms - samples[1].ms >= RATE_WINDOW_MS) samples.shift();
        return now.ms > samples[0].ms ? 1000 * (now.cases - samples[0].cases) / (now.ms - samples[0].ms) : null;
    }

    function timeLeft(live, rate) {
        const leftMs = Math.min(live.duration_ms ? Math.max(live.duration_ms - live.elapsed_ms, 0) : Infinity,
            live.left !== null && rate > 0 ? 1000 * live.left / rate : Infinity);
        return Number.isFinite(leftMs) ? `about ${timeText(Math.ceil(leftMs / 1000) * 1000)} left` : live.left === null ? 'no end in sight' : '';
    }

    function figure(key, label, value, note, bar) {
        return element('div.card', {id: `figure-${key}`}, element('dt', label), element('dd.value', value), element('dd.muted', bar, note));
    }

    function figures(run) {
        const live = isRunning(run) ? run.live : null;
        const elapsed = elapsedMs(run);
        const average = elapsed ? 1000 * run.cases / elapsed : 0;
        const rate = live?.is_paused ? 0 : (live && recentRate(run)) ?? average;
        const chosen = live ? (live.left === null ? NaN : run.cases + live.left) : run.facts.selected;
        const hasEnd = Number.isSafeInteger(chosen) && chosen >= run.cases && chosen > 0;
        const confirmed = run.findings.filter(finding => finding.is_confirmed).length;
        const started = run.facts.started_ms ? new Date(run.facts.started_ms).toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'}) : '';
        return [
            figure('findings', 'Findings', element(run.findings.length ? 'span.alarm' : 'span', countText(run.findings.length)),
                run.findings.length ? `${countText(confirmed)} confirmed · ${counted(sum(run.findings.map(finding => finding.count)), 'sighting')}` : isRunning(run) ? 'so far' : 'in this run'),
            figure('cases', 'Cases', countText(run.cases), hasEnd ? `of ${countText(chosen)}` : 'recorded', hasEnd && meter(run.cases, chosen, 'Cases run')),
            figure('rate', 'Cases a second', rateText(rate), live ? `${rateText(average)} on average` : 'on average'),
            figure('time', 'Time', timeText(live ? elapsed - elapsed % 1000 : elapsed), live ? timeLeft(live, rate) : started,
                live?.duration_ms > 0 && meter(live.elapsed_ms, live.duration_ms, 'Time used'))];
    }

    function update(run) {
        const {facts} = run;
        document.title = `${run.findings.length ? `(${run.findings.length}) ` : ''}${facts.protocol ?? 'run'} · bfz`;
        byId('protocol').textContent = facts.protocol ?? 'Run';
        byId('target').textContent = String(facts.target ?? '').replace('{port}', facts.port);
        byId('pause').hidden = !run.live || !isRunning(run);
        byId('pause').textContent = run.live?.is_paused ? 'Resume' : 'Pause';
        byId('warning').hidden = !run.warning;
        byId('warning').textContent = run.warning;
        byId('about').textContent = [run.record, facts.version && `bfz ${facts.version}`,
            facts.digest && `definition ${String(facts.digest).slice(0, 12)}`].filter(Boolean).join(' · ');
        showState(...stateOf(run));
        fill(byId('figures'), figures(run));
        fillChoices(byId('outcomes'), run.outcomes.map(({name, cases}) => choice(name, false, () => casesPanel.filter('', name),
            outcomeLabel(name), element('span.number', countText(cases)), element('span.number.muted', shareText(cases, run.cases)))));
        fill(byId('not-run'), Object.entries(NOT_RUN).map(([key, why]) => facts[key] > 0 && element('span', `${counted(Number(facts[key]), 'case')} ${why}.`)));
    }

    return {update, showState};
})();

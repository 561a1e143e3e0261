// What was tested: the table by request, what fell short, and what was nearly always refused.
'use strict';

const testedPanel = (() => {
    const MOST_REFUSALS = 10;
    const hasChanged = changeWatcher();

    const list = items => items.length ? items.map(item => element('div', item)) : '–';

    function requestRow(request) {
        return element('tr',
            element('td.mono', request.request),
            element('td.number', countText(request.run)),
            element('td', list(Object.entries(request.not_run).map(([reason, cases]) => `${countText(cases)} ${reason.replaceAll('_', ' ')}`))),
            element('td.number', request.compared ? shareText(request.as_valid, request.compared) : '–'),
            element('td', list(request.replies.map(({kind, cases}) => [element('span.muted', `${shareText(cases, request.run)} `), element('span.mono', kind)]))),
            element('td.number', request.duration_us ? timeText(request.duration_us / 1000) : '–'));
    }

    function table(requests) {
        if (!requests.length) return element('p.empty', 'No case has been recorded.');
        return element('table',
            element('thead', element('tr', element('th', 'Request'), element('th.number', 'Run'), element('th', 'Not run'),
                element('th.number', 'Answered as valid'), element('th', 'Commonest replies'), element('th.number', 'Time'))),
            element('tbody', requests.map(requestRow)));
    }

    function shortfallNote({fails_run, text, skip}) {
        return fails_run ? element('div.notice.bad', element('p', `Untested: ${text}. To leave out:`), commandBox(skip)) : element('p.muted.wrapped', `${text}.`);
    }

    function refusalNote({subject, run, kind, cases}) {
        return element('p.notice.warn', `Mostly refused: ${countText(cases)} of ${counted(run, 'case')} of ${subject} drew ${kind}`);
    }

    function update({tested}) {
        if (!hasChanged(tested)) return;
        const {requests, shortfalls, refusals} = tested;
        fill(byId('requests'), table(requests));
        fill(byId('shortfalls'), shortfalls.map(shortfallNote), refusals.slice(0, MOST_REFUSALS).map(refusalNote),
            refusals.length > MOST_REFUSALS && element('p.muted', `${countText(refusals.length - MOST_REFUSALS)} more were mostly refused; “report --json” has all.`));
        byId('shortfalls').hidden = shortfalls.length + refusals.length === 0;
    }

    return {update};
})();

// traces/page/finding_view.js: one finding, from its headline to its picture.

const SHOWN_CALLS = 16;

function kindTag({kind, accepted}) {
    return element(`span.kind.${accepted ? 'accepted' : ''}`, accepted ? `✓ accepted ${kind}` : kind);
}

function copyButton(text) {
    const button = element('button.small', {
        type: 'button',
        onclick: () => navigator.clipboard.writeText(text).then(() => fill(button, 'Copied'), () => fill(button, 'Not allowed')),
    }, 'Copy');
    return navigator.clipboard ? button : null;
}

function workloadOf({workload, subject}) {
    if (subject)
        return element('div.workload', element('code', subject));
    const chips = calls => [element('span.quiet', 'workload'), calls.map(call => element('code', call)),
        calls.length ? copyButton(`${workload.join('\n')}\n`) : 'no call'];
    const node = element('div.workload', chips(workload.slice(-SHOWN_CALLS)));
    if (workload.length > SHOWN_CALLS)
        node.firstChild.after(element('button.link-button', {type: 'button', onclick: () => fill(node, chips(workload))},
            counted(workload.length - SHOWN_CALLS, 'earlier call')));
    return node;
}

function diagnosisOf({cause, note, help, reason}, inspector) {
    const parts = [
        (cause || note) && element('div.cause', element('h3', cause ? 'Cause' : 'Note'),
            element('p', cause && element('b', `${capitalized(cause)}${note ? ': ' : ''}`), inspector.linked(note))),
        help && element('div.help', element('h3', 'Help'), element('p', inspector.linked(help))),
        reason && element('div', element('h3', 'Accepted because'), element('p', reason))];
    return parts.some(Boolean) && element('div.diagnosis', parts);
}

function symptomsOf({symptoms}) {
    return symptoms.length > 1 && [
        element('h2.section', 'Symptoms', element('span.quiet', `${symptoms.length} ways in which this cause shows`)),
        element('ul.card.symptoms', symptoms.map(symptom => element('li', kindTag(symptom),
            element('div', symptom.summary, element('code.quote', symptom.workload ?? symptom.calls.join(', '))))))];
}

function reproductionOf(finding) {
    const seen = finding.count && finding.calls.length && `${counted(finding.count, 'workload')}, in ${finding.calls.join(', ')}`;
    return [element('h2.section', 'Reproduce'), element('section.card', factList(
        ['replay', finding.replay && [element('code', finding.replay), ' ', copyButton(finding.replay)]],
        ['settings', [finding.port, ...finding.options].join(', ')], ['seen in', seen],
        ['to blame', finding.blamed.map(line => locationOf(line)?.name).join(', ')],
        ['the trace holds', finding.holdings]))];
}

function pictureOf({picture}) {
    const image = element('img', {alt: 'The finding as one picture'});
    return picture && element('details.card.picture', {
        ontoggle: () => image.src ||= `data:image/svg+xml,${encodeURIComponent(picture)}`,
    }, element('summary', 'The picture', element('span.quiet', 'as it is saved beside the trace')), element('div', image));
}

const isCulprit = row => row.culprit;
const isCrash = row => row.kind === 'crash';

class FindingView {
    constructor(entry, number, total) {
        const finding = dataOf(`data-${number}`);
        const goToEvent = event => {
            this.timeline.goToEvent(event);
            this.focus();
        };
        this.timeline = new Timeline(finding, row => this.follow(row));
        const crashes = this.timeline.outline.filter(isCrash);
        this.inspector = new Inspector(finding, new DeviceMap(finding, crashes, goToEvent), goToEvent);
        const explorer = element('div.explorer', element('div.events', this.toolbar(), this.timeline.node), this.inspector.node);
        if (!this.timeline.hasFolded()) // It cannot grow, so it needs no spare room.
            explorer.style.setProperty('--most', `${Math.max(this.timeline.tops.at(-1) + 48, this.inspector.device.node ? 560 : 400)}px`);
        this.node = element('article',
            element('p.eyebrow', kindTag(entry), total > 1 && `Finding ${number} of ${total}`),
            element('h2.summary', entry.summary), workloadOf(finding), diagnosisOf(finding, this.inspector),
            this.timeline.rows.length > 0 && explorer,
            outcomeOf(finding), symptomsOf(finding), reproductionOf(finding), pictureOf(finding));
    }

    toolbar() {
        const timeline = this.timeline;
        const button = (words, title, action) => element('button.small', {
            type: 'button', title, 'aria-label': title, onclick: () => {
                action();
                this.focus();
            },
        }, words);
        this.foldButton = timeline.hasFolded() && button('', 'Unfold or fold all (u)', () => timeline.toggleAll());
        return element('div.toolbar', element('h3', 'Timeline'),
            button('↑', 'Previous row (↑)', () => timeline.step(-1)), button('↓', 'Next row (↓)', () => timeline.step(1)),
            timeline.rows.some(isCulprit) && button('Culprit', 'Next culprit (n)', () => timeline.seek(1, isCulprit)),
            timeline.rows.some(isCrash) && button('Crash', 'Next crash (c)', () => timeline.seek(1, isCrash)),
            this.foldButton);
    }

    follow(row) {
        if (this.foldButton)
            fill(this.foldButton, this.timeline.hasFolded() ? 'Unfold all' : 'Fold all');
        this.inspector.show(row);
    }

    // Once its element is in the document, and so has a size.
    start() {
        const rows = this.timeline.rows;
        this.timeline.select(rows.find(isCulprit) ?? rows.find(isCrash) ?? rows.at(-1), true);
    }

    focus() {
        this.timeline.node.focus({preventScroll: true});
    }

    // What the key does here, if anything.
    actionOf(key) {
        const timeline = this.timeline;
        const letters = {
            j: () => timeline.step(1), k: () => timeline.step(-1),
            n: () => timeline.seek(1, isCulprit), p: () => timeline.seek(-1, isCulprit),
            c: () => timeline.seek(1, isCrash), u: () => timeline.toggleAll(),
        };
        const others = {
            ArrowDown: letters.j, ArrowUp: letters.k,
            ArrowRight: () => timeline.open(), ArrowLeft: () => timeline.fold(),
            PageDown: () => timeline.page(1), PageUp: () => timeline.page(-1),
            Home: () => timeline.step(-Infinity), End: () => timeline.step(Infinity),
            Enter: () => timeline.activate(), ' ': () => timeline.activate(),
        };
        if (!timeline.current)
            return undefined;
        if (document.activeElement === timeline.node)
            return letters[key] ?? others[key];
        // Elsewhere on the page, the other keys scroll it or press a button.
        return letters[key] && (() => {
            letters[key]();
            this.focus();
        });
    }
}

// traces/page/timeline.js: a finding's rows, of which only those in view exist as elements (PG3).
//
// A row has a `kind` and a `time`: the number of the last event that has happened at it. From a
// crash on, that is half a step later.

const ROW_HEIGHT = 28;
const LINE_HEIGHT = 20; // Of each further line of a row.
const MARGIN = 200; // What is drawn beyond each end of the view.
const LINK_LIMIT = 12;

function eventRow(event, text) {
    const details = [];
    if (event.culprit && (event.label || event.change))
        details.push(describeChange(event));
    if (event.culprit && event.changes)
        details.push(event.changes.map(describeField).join(', '));
    if (event.culprit && event.note)
        details.push(event.note);
    return {kind: 'event', time: event.n, event, text, details, source: event, culprit: event.culprit};
}

function describeChange(event) {
    return [event.label, event.target, event.change].filter(Boolean).join(': ');
}

function describeField({name, before, after}) {
    return after ? `${name}: ${before} → ${after}` : name;
}

// What a fold stands for: its events, and a count wherever the trace lists none.
function foldedRows(fold) {
    const rows = [];
    let next = fold.first;
    const addGap = end => {
        if (end > next)
            rows.push({kind: 'gap', time: end - 1, first: next, last: end - 1});
    };
    for (const event of fold.segment.events) {
        if ('output' in event) {
            if (!event.isShown && event.time >= fold.first - 1 && event.time < fold.last)
                rows.push({kind: 'output', time: event.time, text: event.output});
        } else if (event.n >= fold.first && event.n <= fold.last) {
            addGap(event.n);
            if (event.role !== 'hidden')
                rows.push(eventRow(event));
            next = event.n + 1;
        }
    }
    addGap(fold.last + 1);
    for (const row of rows)
        row.parent = fold;
    return rows;
}

function recoveryRows(recovery, time) {
    if (!recovery?.rows.length)
        return [];
    const rows = [];
    let phase;
    for (const step of recovery.rows) {
        if (!rows.length || step.phase !== phase) {
            const details = !rows.length && recovery.other ? [`compared with ${recovery.other}`] : [];
            rows.push({kind: 'phase', time, recovery, text: step.phase ?? recovery.title, details});
        }
        phase = step.phase;
        const details = [step.text, step.other].filter(Boolean);
        const text = step.at ? undefined : details.shift();
        rows.push({kind: 'recovery', time, recovery, step, text, details, source: step, culprit: step.isParting});
    }
    return rows;
}

function buildRows(finding) {
    const rows = finding.threads.map((step, index) => (
        {kind: 'thread', time: 0, number: index + 1, step, source: step, culprit: step.culprit}));
    for (const segment of finding.segments) {
        let time = (segment.first ?? 1) - 1;
        for (const event of segment.events)
            event.time = time = event.n ?? time;
    }
    let crashes = 0;
    let time = 0;
    for (const row of finding.rows) {
        const segment = finding.segments[row.segment ?? 0];
        const event = segment.events[row.event ?? 0];
        if (row.kind === 'segment') {
            rows.push({kind: 'segment', time, segment});
        } else if (row.kind === 'event') {
            rows.push(eventRow(event, row.text));
            time = event.n;
        } else if (row.kind === 'output') {
            event.isShown = true;
            rows.push({kind: 'output', time, text: event.output});
        } else if (row.kind === 'fold') {
            const [first, last = first] = row.numbers.split('-').map(Number);
            const canOpen = segment.events.some(own => own.n >= first && own.n <= last);
            rows.push({kind: 'fold', time: last, segment, first, last, canOpen, text: row.text, fates: row.fates,
                functions: row.functions});
            time = last;
        } else {
            time = Math.max(time, (segment.first ?? 1) + (segment.count ?? 0) - 1) + 0.5;
            rows.push({kind: 'crash', time, segment, text: row.text}, ...recoveryRows(finding.recoveries[crashes++], time));
        }
    }
    for (const recovery of finding.recoveries.slice(crashes))
        rows.push(...recoveryRows(recovery, time));
    // A finding without events still has lines to read.
    const lines = finding.stack.length ? finding.stack : finding.blamed;
    if (finding.stack.length || !rows.some(row => row.culprit)) {
        if (lines.length)
            rows.push({kind: 'phase', time, text: finding.stack.length ? 'stack' : 'where to start reading'});
        lines.forEach((line, depth) => rows.push(
            {kind: 'frame', time, source: line, word: depth && finding.stack.length ? 'from' : 'at', culprit: !depth}));
    }
    return rows;
}

function rangeText(first, last) {
    return first === last ? `${first}` : `${first}–${last}`;
}

function eventWord(event, step) {
    if (event.fate)
        return mark(event.fate, event.culprit ? event.fate.toUpperCase() : event.fate);
    return element('span.term', step ?? event.term ?? event.role);
}

// The cells of a row's first line: its number, its word, and what it does.
function cellsOf(row, finding) {
    const code = element('code', locationOf(row.source)?.code);
    const quiet = text => text && element('span.quiet', text);
    switch (row.kind) {
    case 'segment':
        return ['', null, [element('b', row.segment.title), quiet(row.segment.status)]];
    case 'phase':
        return ['', null, element('b', row.text)];
    case 'event':
        if (row.event.role !== 'store' && row.text)
            return [`${row.event.n}`, eventWord(row.event), row.text];
        return [`${row.event.n}`, eventWord(row.event, finding.step),
            [code, !row.culprit && quiet(describeChange(row.event))]];
    case 'fold':
        return [rangeText(row.first, row.last),
            element('span.term', row.canOpen ? `${row.isOpen ? '▾' : '▸'} ${row.isOpen ? 'unfolded' : 'folded'}` : 'not listed'),
            [row.text, row.fates, row.functions && `in ${row.functions}`].filter(Boolean).join('; ')];
    case 'gap':
        return [rangeText(row.first, row.last), element('span.term', 'not listed'),
            counted(row.last - row.first + 1, 'event')];
    case 'output':
        return ['', element('span.term', 'printed'), element('code', row.text)];
    case 'crash':
        return ['', null, [element('b', 'CRASH'), row.text]];
    case 'recovery':
        return [row.step.event ? `↑ ${row.step.event}` : '',
            element('span.term', row.step.isParting ? '◆ THEY PART' : row.step.action),
            row.text ?? code];
    case 'thread':
        return [`${row.number}`, element('span.term', `${row.culprit ? '! ' : ''}${row.step.thread}`),
            [element(row.step.isCall ? 'b' : 'span.action', {style: `margin-left: ${2 * (row.step.lane ?? 0)}ch`},
                row.step.text), code]];
    default:
        return ['', element('span.term', row.word), code];
    }
}

class Timeline {
    constructor(finding, onSelect) {
        this.finding = finding;
        this.onSelect = onSelect;
        this.outline = buildRows(finding);
        this.shown = new Map(); // The elements of the rows in view.
        this.links = element('div.links', {'aria-hidden': 'true'});
        this.canvas = element('div.canvas', this.links);
        this.node = element('div.timeline', {
            tabindex: 0, role: 'tree', 'aria-label': 'Events', onscroll: () => this.draw(),
        }, this.canvas);
        this.lay();
        this.observer = new ResizeObserver(() => this.draw());
        this.observer.observe(this.node);
    }

    close() {
        this.observer.disconnect();
    }

    lay() {
        this.rows = this.outline.flatMap(row => row.isOpen ? [row].concat(row.children) : row);
        this.tops = new Float64Array(this.rows.length + 1);
        this.rows.forEach((row, index) => {
            row.index = index;
            this.tops[index + 1] = this.tops[index] + ROW_HEIGHT + LINE_HEIGHT * (row.details?.length ?? 0);
        });
        this.canvas.style.height = `${this.tops.at(-1)}px`;
        for (const node of this.shown.values())
            node.remove();
        this.shown.clear();
    }

    draw() {
        const {scrollTop, clientHeight} = this.node;
        const count = this.rows.length;
        const first = firstIndex(count, index => this.tops[index + 1] > scrollTop - MARGIN);
        const end = firstIndex(count, index => this.tops[index] > scrollTop + clientHeight + MARGIN);
        for (const [row, node] of this.shown) {
            if (row.index < first || row.index >= end) {
                node.remove();
                this.shown.delete(row);
            }
        }
        let previous = this.links;
        for (const row of this.rows.slice(first, end)) {
            if (!this.shown.has(row)) {
                this.shown.set(row, this.elementOf(row));
                previous.after(this.shown.get(row));
            }
            previous = this.shown.get(row);
            previous.setAttribute('aria-selected', row === this.current);
        }
        this.drawLinks(scrollTop - MARGIN, scrollTop + clientHeight + MARGIN);
    }

    elementOf(row) {
        const [number, word, what] = cellsOf(row, this.finding);
        const fate = row.culprit ? row.event?.fate ?? 'blamed' : '';
        return element(`div.row.${row.kind}-row.${row.culprit ? 'culprit' : ''}.${fate}.${row.parent ? 'inner' : ''}`, {
            id: `row-${row.index}`, role: 'treeitem', 'aria-level': row.parent ? 2 : 1,
            'aria-expanded': row.canOpen ? Boolean(row.isOpen) : undefined,
            style: `top: ${this.tops[row.index]}px; height: ${this.tops[row.index + 1] - this.tops[row.index]}px`,
            onclick: () => row.canOpen ? this.setOpen(row, !row.isOpen) : this.select(row),
        }, element('span.number', number), word && element('span.word', word), element('span.what', what),
        element('span.where', locationOf(row.source)?.name),
        row.details?.map(line => element('span.detail', line)));
    }

    // The row that a load reads from, or that a thread's step waits for.
    originOf(row) {
        if (row.kind === 'thread')
            return row.step.after && this.rows[row.step.after - 1];
        return row.kind === 'recovery' && row.step.event && this.rowOfEvent(row.step.event);
    }

    rowOfEvent(number) {
        const row = this.outline.find(own => own.event?.n === number || (own.first <= number && number <= own.last));
        return (row?.isOpen && row.children.find(own => own.event?.n === number)) || row;
    }

    // Cut off at `least` and `most`, since a dashed line of a million pixels is slow to paint.
    drawLinks(least, most) {
        const origins = [];
        const linked = this.outline.filter(row => row.step?.event || row.step?.after)
            .filter((row, index) => index < LINK_LIMIT || row === this.current);
        fill(this.links, linked.map(row => {
            const origin = this.originOf(row);
            if (!origin)
                return null;
            if (!origins.includes(origin))
                origins.push(origin);
            const [top, bottom] = [origin, row].map(own => this.tops[own.index] + ROW_HEIGHT / 2)
                .map(middle => Math.max(least, Math.min(middle, most))).sort((a, b) => a - b);
            const isLit = row === this.current || origin === this.current;
            return top < bottom && element(`div.link.${row.step.fate ?? ''}.${isLit ? 'lit' : ''}`, {
                style: `top: ${top}px; height: ${bottom - top}px; width: ${7 + 4 * (origins.indexOf(origin) % 3)}px`,
            });
        }));
    }

    select(row, isCentred = false) {
        if (!row)
            return;
        this.current = row;
        const [top, bottom] = this.tops.subarray(row.index);
        const {scrollTop, clientHeight} = this.node;
        if (isCentred && (top < scrollTop || bottom > scrollTop + clientHeight))
            this.node.scrollTop = (top + bottom - clientHeight) / 2;
        else
            this.node.scrollTop = Math.min(Math.max(scrollTop, bottom + ROW_HEIGHT - clientHeight), top - ROW_HEIGHT);
        this.draw();
        this.node.setAttribute('aria-activedescendant', `row-${row.index}`);
        this.onSelect(row);
    }

    step(distance) {
        const index = (this.current?.index ?? 0) + distance;
        this.select(this.rows[Math.max(0, Math.min(index, this.rows.length - 1))]);
    }

    page(direction) {
        this.step(direction * Math.max(1, Math.floor(this.node.clientHeight / ROW_HEIGHT) - 1));
    }

    // To the next row that passes the test, in either direction and around the ends.
    seek(direction, test) {
        const count = this.rows.length;
        for (let distance = 1; distance <= count; distance++) {
            const row = this.rows[(this.current.index + direction * distance + count) % count];
            if (test(row))
                return this.select(row, true);
        }
    }

    unfold(row, isOpen) {
        row.isOpen = isOpen && row.canOpen;
        if (row.isOpen)
            row.children ??= foldedRows(row);
    }

    setOpen(row, isOpen) {
        this.unfold(row, isOpen);
        this.lay();
        this.select(row);
    }

    open() {
        if (this.current?.canOpen && !this.current.isOpen)
            this.setOpen(this.current, true);
        else if (this.current?.isOpen)
            this.step(1);
    }

    fold() {
        const fold = this.current?.parent ?? this.current;
        if (fold?.isOpen)
            this.setOpen(fold, false);
    }

    // Opens or closes a fold, and follows a load to its store.
    activate() {
        const row = this.current;
        if (row?.canOpen)
            this.setOpen(row, !row.isOpen);
        else if (row?.kind === 'recovery' && row.step.event)
            this.goToEvent(row.step.event);
        else if (row)
            this.select(this.originOf(row), true);
    }

    hasFolded() {
        return this.outline.some(row => row.canOpen && !row.isOpen);
    }

    toggleAll() {
        const isOpen = this.hasFolded();
        for (const row of this.outline)
            this.unfold(row, isOpen);
        this.lay();
        this.select(isOpen ? this.current : this.current?.parent ?? this.current, true);
    }

    goToEvent(number) {
        const row = this.rowOfEvent(number);
        if (row?.canOpen && !row.isOpen) {
            this.unfold(row, true);
            this.lay();
        }
        this.select(this.rowOfEvent(number), true);
    }
}

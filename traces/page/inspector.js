// traces/page/inspector.js: all that is known of the selected row, and the source around its line.

class Inspector {
    constructor(finding, device, goToEvent) {
        this.finding = finding;
        this.device = device;
        this.goToEvent = goToEvent;
        const placed = [finding.callers, finding.blamed, finding.stack, finding.threads,
            finding.segments.map(segment => segment.events)].flat(2);
        this.known = [...new Set(placed.map(locationOf))].filter(location => location?.isQuoted);
        this.about = element('section.about', {'aria-live': 'polite'});
        this.sourceHeading = element('h3');
        this.lines = element('div.lines');
        this.source = element('section.source', this.sourceHeading, this.lines);
        this.node = element('div.inspector', this.source, this.about, device.node);
    }

    eventLink(number, words) {
        return element('button.link-button', {type: 'button', onclick: () => this.goToEvent(number)}, words);
    }

    // Each name of a line that the finding knows, in one file only, shows that line.
    linked(text) {
        return text?.split(/([^\s,;()]+:\d+)/).map((part, index) => {
            const known = index % 2 ? this.known.filter(location => location.name === part) : [];
            if (!known.length || known.some(location => location.file !== known[0].file))
                return part;
            return element('button.link-button', {
                type: 'button', onclick: () => {
                    this.showSource(known[0]);
                    this.source.scrollIntoView({block: 'nearest'});
                },
            }, part);
        });
    }

    placeOf(range) {
        if (!range.size || this.finding.step)
            return null;
        const name = this.device.nameOf(...this.device.placesOf(range));
        return `${counted(range.size, 'byte')} at 0x${hex(range.offset ?? 0, 4)}, ${this.finding.place} ${name}`;
    }

    fateOf(event) {
        if (!event.fate || this.finding.step)
            return null;
        if (event.durable)
            return ['durable from ', this.eventLink(event.durable, `event ${event.durable}`)];
        if (event.fate === 'persisted')
            return `${nameOfState('arrived')}: ${MEANINGS.arrived}`;
        return `${event.fate}: it ${MEANINGS[event.fate]}`;
    }

    fieldsOf({changes, unlisted}) {
        return changes && [
            changes.map(field => element('div', element('code', describeField(field)), ' ', field.isLost && mark('lost'))),
            unlisted && `and ${unlisted} more`];
    }

    describeEvent({event, text}) {
        const noun = capitalized(this.finding.step ?? event.term ?? event.role);
        const change = describeChange(event);
        return [[`${noun} ${event.n}`, event.fate && mark(event.fate), event.culprit && element('span.tag', 'to blame')],
            ['writes', change && element('code', change)], ['changes', this.fieldsOf(event)],
            ['effect', event.note ?? (event.role !== 'store' && text)],
            ['place', this.placeOf(event)], ['fate', this.fateOf(event)], ['called from', this.linked(event.caller)],
            ['written at', this.linked(event.writer)]];
    }

    describeRecovery({step, recovery}) {
        return [[capitalized(step.phase ?? recovery.title), step.isParting && element('span.tag', 'the two recoveries part here')],
            [step.action, step.text], ['whereas', step.other],
            ['from', step.event && [this.eventLink(step.event, `event ${step.event}`), ' ', step.fate && mark(step.fate)]],
            ['place', this.placeOf(step)], ['called from', step.callers]];
    }

    // Its heading, and then pairs for factList.
    describe(row) {
        const {step} = row;
        switch (row.kind) {
        case 'event':
            return this.describeEvent(row);
        case 'recovery':
            return this.describeRecovery(row);
        case 'thread':
            return [[`Step ${row.number}`, element('span.quiet', step.thread), row.culprit && element('span.tag', 'to blame')],
                ['does', step.text], ['after', step.after && `step ${step.after}`], ['stack', this.linked(step.stack)],
                ['holds', step.stack && (this.linked(step.locks) ?? 'no lock')]];
        case 'segment':
            return [row.segment.title, ['status', row.segment.status], ['makes', counted(row.segment.count ?? 0, 'event')]];
        case 'fold':
        case 'gap':
            return [`${row.first === row.last ? 'Event' : 'Events'} ${rangeText(row.first, row.last)}`,
                ['are', row.text], ['fates', row.fates], ['made in', row.functions],
                ['note', row.canOpen ? 'They are not to blame. Click the row, or press →, to unfold them.'
                    : 'They are not to blame, and the trace only counts them.']];
        case 'crash':
            return ['Crash', ['strikes', this.linked(row.text)], ['leads to', this.finding.problem]];
        case 'output':
            return ['Output', ['printed', element('code', row.text)]];
        case 'phase':
            return [capitalized(row.text), ['the other', row.recovery?.other]];
        default:
            return [locationOf(row.source)?.name, ['problem', this.finding.problem]];
        }
    }

    showSource(location) {
        this.source.classList.toggle('former', !location);
        if (!location) {
            this.lines.querySelector('.here')?.classList.remove('here');
            if (!this.lines.children.length)
                fill(this.sourceHeading, 'Source', element('span.quiet', 'this row has no line'));
            return;
        }
        const file = sources.files[location.file];
        fill(this.sourceHeading, element('code', {title: file.path}, location.name),
            location.function && element('span.quiet', `in ${location.function}`));
        const lineOf = (number, text) => element(`div.line.${number === location.line ? 'here' : ''}`,
            element('span.number', number ? `${number}` : ''), element('code', highlighted(text)));
        if (!location.isQuoted) {
            fill(this.lines, location.code && lineOf(location.line, location.code),
                location.line > 0 && element('p.quiet', 'The file cannot be read here, or has changed since.'));
            return;
        }
        let first = location.line;
        let last = location.line;
        while (first - 1 in file.lines && location.line - first < 60)
            first--;
        while (last + 1 in file.lines && last - location.line < 60)
            last++;
        fill(this.lines, Array.from({length: last - first + 1}, (_, index) => lineOf(first + index, file.lines[first + index])));
        const here = this.lines.children[location.line - first];
        this.lines.scrollTo(0, here.offsetTop - (this.lines.clientHeight - here.offsetHeight) / 2);
    }

    show(row) {
        const [heading, ...pairs] = this.describe(row);
        fill(this.about, element('h3', heading), factList(...pairs));
        this.device.show(row);
        this.showSource(locationOf(row.source));
    }
}

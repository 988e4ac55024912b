// traces/page/device.js: the map of the device, as it is at the row that is selected.
//
// The device is cut wherever a store begins or ends, in whole lines, sectors or erase blocks. Each
// piece is a cell, and takes the gravest state of the stores to it that are not yet durable. At a
// crash the finding's own map overrides that, since it knows which part of a torn store arrived.

const CELL_LIMIT = 14; // Besides that of the selected row.
const CELLS_A_STORE = 4;
const STATES = ['untouched', 'durable', 'written', 'arrived', 'pending', 'torn', 'lost']; // By gravity.
const MEANINGS = {
    untouched: 'no store is listed so far', durable: 'safe from a crash', written: 'no crash follows',
    pending: 'a crash may lose it', arrived: 'nothing has made it durable', torn: 'arrived in part',
    lost: 'was pending, and did not arrive',
};

// As the picture's map has it.
function nameOfState(state) {
    return state === 'arrived' ? 'pending but arrived' : state;
}

function stateOf(store, time) {
    if (!store.fate)
        return 'written';
    if (store.durable && store.durable <= time)
        return 'durable';
    if (time < store.crashTime)
        return 'pending';
    return store.fate === 'persisted' ? 'arrived' : store.fate;
}

class DeviceMap {
    constructor(finding, crashes, goToEvent) {
        this.crashes = crashes;
        this.finding = finding;
        this.goToEvent = goToEvent;
        this.stores = finding.step ? [] : finding.segments.flatMap(segment => segment.events)
            .filter(event => event.role === 'store' && event.size);
        for (const store of this.stores)
            store.crashTime = crashes.find(crash => crash.time > store.n)?.time ?? Infinity;
        this.ranges = this.stores.concat(crashes.flatMap(crash => crash.segment.extents));
        this.edges = Float64Array.from(new Set(this.ranges.flatMap(range => this.placesOf(range)))).sort();
        for (const range of this.ranges)
            [range.firstCell, range.endCell] = this.cellsOf(range);
        this.fixed = this.chooseCells();
        this.heading = element('span.quiet');
        this.grid = element('div.cells');
        this.legend = element('div.legend');
        this.node = this.ranges.length ? element('section.device', element('h3', 'Device', this.heading), this.grid, this.legend) : null;
    }

    // The first place of a range, and the one after its last.
    placesOf({offset = 0, size}) {
        return [Math.floor(offset / this.finding.placeSize), Math.ceil((offset + size) / this.finding.placeSize)];
    }

    cellsOf(range) {
        const [first, end] = this.placesOf(range);
        const count = this.edges.length;
        return [Math.max(0, firstIndex(count, index => this.edges[index] > first) - 1),
            Math.min(count - 1, firstIndex(count, index => this.edges[index] >= end))];
    }

    // Those of the culprits, then of what is lost, then of the latest stores. Each maps to a range in it.
    chooseCells() {
        const cells = new Map();
        const isUnsafe = range => range.standing ? range.standing !== 'durable' : range.fate && !range.durable;
        for (const test of [range => range.culprit, isUnsafe, () => true]) {
            for (let index = this.ranges.length - 1; index >= 0 && cells.size < CELL_LIMIT; index--) {
                const range = this.ranges[index];
                const end = test(range) ? Math.min(range.endCell, range.firstCell + CELLS_A_STORE) : 0;
                for (let cell = range.firstCell; cell < end; cell++)
                    cells.set(cell, cells.get(cell) ?? range);
            }
        }
        return new Map([...cells].slice(0, CELL_LIMIT).sort(([a], [b]) => a - b));
    }

    nameOf(first, end) {
        const {placeSize, placesHaveNumbers} = this.finding;
        if (placesHaveNumbers)
            return rangeText(first, end - 1);
        return `0x${hex(first * placeSize, 4)}${end > first + 1 ? '+' : ''}`;
    }

    survey(time) {
        const gravities = new Uint8Array(this.edges.length);
        const deciders = new Array(this.edges.length);
        for (const store of this.stores) {
            if (store.n > time)
                break;
            const gravity = STATES.indexOf(stateOf(store, time));
            for (let cell = store.firstCell; cell < store.endCell; cell++) {
                // What an earlier crash has settled is overwritten.
                if (gravity >= gravities[cell] || deciders[cell].crashTime < store.n) {
                    gravities[cell] = gravity;
                    deciders[cell] = store;
                }
            }
        }
        const extents = this.crashes.find(crash => crash.time === time)?.segment.extents ?? [];
        for (const extent of extents)
            gravities.fill(0, extent.firstCell, extent.endCell);
        for (const extent of extents) {
            const gravity = STATES.indexOf(extent.standing === 'pending' ? 'arrived' : extent.standing);
            for (let cell = extent.firstCell; cell < extent.endCell; cell++) {
                if (gravity >= gravities[cell]) {
                    gravities[cell] = gravity;
                    deciders[cell] = extent;
                }
            }
        }
        return {gravities, deciders};
    }

    show(row) {
        if (!this.node)
            return;
        const {gravities, deciders} = this.survey(row.time);
        const range = row.event ?? row.step;
        const [first, end] = range?.size ? this.cellsOf(range) : [0, 0];
        const cells = [...this.fixed.keys()];
        if (first < end && deciders[first] && !cells.includes(first))
            cells.push(first);
        const isAtCrash = !Number.isInteger(row.time);
        fill(this.heading, `${this.finding.place}s ${isAtCrash ? 'as the crash leaves them' : `after event ${row.time}`}`);
        fill(this.grid, cells.map(cell => {
            const state = STATES[gravities[cell]];
            const store = deciders[cell];
            const name = this.nameOf(this.edges[cell], this.edges[cell + 1]);
            const label = (store ?? this.fixed.get(cell)).label;
            return element(`button.cell.${state}.${first <= cell && cell < end ? 'touched' : ''}`, {
                type: 'button', tabindex: -1, disabled: store ? undefined : '',
                title: [`${this.finding.place} ${name}`, label, `${nameOfState(state)}: ${MEANINGS[state]}`, store && `event ${store.n}`]
                    .filter(Boolean).join('\n'),
                onclick: () => this.goToEvent(store.n),
            }, element('span.address', element('i', SHAPES[state]), name), element('span.label', label ?? state));
        }), cells.length === CELL_LIMIT && element('span.cell.spare', element('span.address', '\u00a0'), element('span.label', '\u00a0')));
        const counts = STATES.map(() => 0);
        gravities.forEach((gravity, cell) => counts[gravity] += gravity && this.edges[cell + 1] - this.edges[cell]);
        fill(this.legend, STATES.map((state, gravity) => counts[gravity] > 0 &&
            element('span', {title: MEANINGS[state]}, mark(state, `${counts[gravity].toLocaleString('en')} ${nameOfState(state)}`))));
    }
}

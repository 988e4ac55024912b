// traces/page/outcome.js: how the recovered tree differs from each allowed one, down to the bytes.

const SHOWN_ALIKE = 6;
const SHOWN_CHANGES = 40;
const BYTES_A_ROW = 8;

function byteCells(own, other, start) {
    const pairs = Array.from({length: BYTES_A_ROW},
        (_, column) => [own, other].map(digits => digits.slice(2 * (start + column), 2 * (start + column + 1))));
    const letters = pairs.map(([byte]) => byte && String.fromCharCode(parseInt(byte, 16))).join('');
    return element('span.bytes',
        pairs.map(([byte, rival]) => byte === rival ? element('span', byte) : element('mark', byte || '––')),
        element('span.letters', letters.replace(/[^ -~]/g, '·')));
}

function byteTable({path, offset = 0, differing, allowed = '', found = ''}, allowedWord, foundWord) {
    const rows = Math.ceil(Math.max(allowed.length, found.length) / 2 / BYTES_A_ROW);
    return element('div.hex',
        element('h4', element('code', path), element('span.quiet', counted(differing, 'byte differs', 'bytes differ'))),
        element('table', element('tr', ['offset', allowedWord, foundWord].map(word => element('th', word))),
            Array.from({length: rows}, (_, row) => element('tr',
                element('td.quiet', `${offset + row * BYTES_A_ROW}`),
                element('td', byteCells(allowed, found, row * BYTES_A_ROW)),
                element('td', byteCells(found, allowed, row * BYTES_A_ROW))))));
}

function compareTrees(allowed, recovered) {
    const found = new Map((recovered?.entries ?? []).map(entry => [entry.path, entry]));
    const withBytes = new Set(allowed.bytes.map(bytes => bytes.path));
    const lines = allowed.entries.map(entry => {
        const own = found.get(entry.path);
        const line = {path: entry.path, detail: entry.detail, change: 'alike'};
        found.delete(entry.path);
        if (recovered && !own)
            line.change = 'missing';
        else if (own && own.detail !== entry.detail)
            Object.assign(line, {change: 'differs', detail: `${entry.detail ?? 'directory'} → ${own.detail ?? 'directory'}`});
        else if (own && (entry.differs || withBytes.has(entry.path)))
            line.change = 'differs';
        return line;
    });
    for (const entry of found.values())
        lines.push({path: entry.path, detail: entry.detail, change: 'extra'});
    return lines;
}

function treeLines(lines) {
    const signs = {alike: '', missing: '−', extra: '+', differs: '≠'};
    const lineOf = line => element(`div.entry.${line.change}`, element('i', signs[line.change]),
        element('code', line.path), element('span.quiet', line.detail),
        line.change !== 'alike' && element('span.change', line.change));
    const room = {alike: SHOWN_ALIKE, other: SHOWN_CHANGES};
    const shown = lines.filter(line => room[line.change === 'alike' ? 'alike' : 'other']-- > 0);
    const node = element('div.entries', shown.map(lineOf));
    if (shown.length < lines.length)
        node.append(element('button.link-button', {type: 'button', onclick: () => fill(node, lines.map(lineOf))},
            `Show ${counted(lines.length - shown.length, 'more entry', 'more entries')}`));
    return node;
}

function treeCard(finding, allowed) {
    const {recovered, treesWord} = finding;
    const lines = compareTrees(allowed, recovered);
    const isAlike = recovered && lines.every(line => line.change === 'alike');
    return card('tree', [`${capitalized(treesWord)}: ${allowed.title}`, recovered && element('span.quiet', `→ ${recovered.title}`)],
        element('p.difference', allowed.difference ?? (isAlike && 'no name or size differs')), treeLines(lines),
        allowed.bytes.map(bytes => byteTable(bytes, treesWord, recovered?.title)));
}

function outcomeOf(finding) {
    const {allowed, recovered, problem} = finding;
    const cards = allowed.map(tree => treeCard(finding, tree));
    if (recovered && !allowed.length)
        cards.push(card('tree', capitalized(recovered.title), treeLines(compareTrees(recovered))));
    if (!cards.length)
        return null;
    return [element('h2.section', 'Outcome', element('span.quiet', problem)), element('div.trees', cards)];
}

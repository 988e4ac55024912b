// traces/page/main.js: the list of findings and its filter, the address, the keys and the theme.

const KEYS = [
    ['↓ ↑', 'Next and previous row; also j and k'], ['→ ←', 'Unfold and fold a row'], ['u', 'Unfold or fold all'],
    ['n p', 'Next and previous culprit'], ['c', 'The crash'], ['Enter', 'From a load to its store'],
    ['Home End', 'First and last row'], ['] [', 'Next and previous finding'], ['/', 'Filter the findings'],
    ['t', 'Light or dark'], ['?', 'These keys'],
];

class FindingList {
    constructor(entries, open) {
        this.open = open;
        this.items = entries.map((entry, index) => ({
            entry, number: index + 1,
            words: [entry.kind, entry.summary, entry.words].join(' ').toLowerCase(),
            node: element('a.item', {href: `#finding-${index + 1}`},
                element('span.line', kindTag(entry), element('code', entry.where), element('span.quiet', `${index + 1}`)),
                element('span.words', entry.summary)),
        })).sort((a, b) => (a.entry.accepted ?? 0) - (b.entry.accepted ?? 0));
        this.input = element('input', {
            type: 'search', placeholder: 'Filter by word, call or file', 'aria-label': 'Filter the findings',
            oninput: () => this.filter(),
        });
        this.count = element('span.count', {role: 'status'});
        this.chips = this.makeChips(entries);
        this.list = element('div.items', this.items.map(item => item.node));
        this.node = element('nav', {'aria-label': 'Findings'}, element('div.filter', this.input,
            element('div.chips', this.chips.map(chip => chip.node)), this.count), this.list);
        this.filter();
    }

    // Within a group any chip that is pressed lets a finding pass, and each group must.
    makeChips(entries) {
        const groups = [entry => entry.kind, entry => entry.accepted ? 'accepted' : 'new'];
        return groups.flatMap(valueOf => {
            const values = [...new Set(entries.map(valueOf))].sort();
            return values.length < 2 ? [] : values.map(value => {
                const chip = {valueOf, value, isPressed: false};
                chip.node = element('button.chip', {
                    type: 'button', 'aria-pressed': false, onclick: () => {
                        chip.isPressed = !chip.isPressed;
                        chip.node.setAttribute('aria-pressed', chip.isPressed);
                        this.filter();
                    },
                }, value, element('span.quiet', `${entries.filter(entry => valueOf(entry) === value).length}`));
                return chip;
            });
        });
    }

    filter() {
        const words = this.input.value.toLowerCase().split(/\s+/);
        const pressed = this.chips.filter(chip => chip.isPressed);
        const passes = ({entry}, {valueOf}) => pressed.some(chip => chip.valueOf === valueOf && chip.value === valueOf(entry));
        this.matches = this.items.filter(item => {
            item.node.hidden = !words.every(word => item.words.includes(word)) || !pressed.every(chip => passes(item, chip));
            return !item.node.hidden;
        });
        const all = counted(this.items.length, 'finding');
        fill(this.count, this.matches.length < this.items.length ? `${this.matches.length} of ${all}` : all);
    }

    mark(number) {
        this.current?.node.removeAttribute('aria-current');
        this.current = this.items.find(item => item.number === number);
        const node = this.current.node;
        node.setAttribute('aria-current', 'true');
        const least = node.offsetTop + node.offsetHeight - this.list.clientHeight;
        this.list.scrollTop = Math.min(Math.max(this.list.scrollTop, least), node.offsetTop);
    }

    step(direction) {
        const index = this.matches.indexOf(this.current);
        const item = this.matches[index < 0 ? 0 : index + direction];
        if (item)
            this.open(item.number);
    }
}

class Page {
    constructor() {
        this.entries = dataOf('entries');
        this.run = document.getElementById('run');
        this.list = new FindingList(this.entries, number => {
            location.replace(`#finding-${number}`);
            this.route();
        });
        this.stage = element('main.stage');
        this.findings = element('div.findings', this.entries.length > 1 && this.list.node, this.stage);
        this.keys = element('dialog', {onclick: () => this.keys.close()}, element('h3', 'Keys'),
            factList(...KEYS.map(([keys, words]) => [keys.split(' ').map(key => element('kbd', key)), words])));
        this.tabs = this.run && this.entries.length > 0 ? [
            element('a', {href: `#finding-${this.list.items[0].number}`}, 'Findings'),
            element('a', {href: '#run'}, 'Bounds', element('span.wide', ' and coverage'))] : [];
        const button = (words, title, onclick) => element('button.round', {type: 'button', title, 'aria-label': title, onclick}, words);
        document.getElementById('top').append(element('div.tools', element('div.tabs', this.tabs),
            this.entries.length > 0 && button('?', 'Keys (?)', () => this.keys.showModal()),
            button('◐', 'Light or dark (t)', switchTheme)));
        document.body.append(this.findings, this.keys);
        addEventListener('hashchange', () => this.route());
        addEventListener('keydown', event => this.press(event));
        this.route();
    }

    route() {
        const showsRun = !this.entries.length || (Boolean(this.run) && location.hash === '#run');
        this.findings.hidden = showsRun;
        if (this.run)
            this.run.hidden = !showsRun;
        this.tabs.forEach((tab, index) => tab.setAttribute('aria-current', showsRun === (index === 1)));
        if (showsRun)
            return;
        const wanted = Number(/^#finding-(\d+)$/.exec(location.hash)?.[1]);
        const number = this.entries[wanted - 1] ? wanted : this.list.items[0].number;
        if (number !== this.list.current?.number)
            this.show(number);
        if (document.activeElement !== this.list.input)
            this.view.focus();
    }

    show(number) {
        this.view?.timeline.close();
        this.view = new FindingView(this.entries[number - 1], number, this.entries.length);
        fill(this.stage, this.view.node);
        this.tabs[0]?.setAttribute('href', `#finding-${number}`);
        this.list.mark(number);
        scrollTo(0, 0);
        this.view.start();
    }

    actionInFilter(key) {
        const {list} = this;
        return {
            ArrowDown: () => list.step(1), ArrowUp: () => list.step(-1), Escape: () => this.view.focus(),
            Enter: () => {
                list.step(0);
                this.view.focus();
            },
        }[key];
    }

    actionOf(key) {
        if (document.activeElement === this.list.input)
            return this.actionInFilter(key);
        if (key === 't')
            return switchTheme;
        if (this.findings.hidden || this.keys.open)
            return undefined;
        return this.view.actionOf(key) ?? {
            ']': () => this.list.step(1), '[': () => this.list.step(-1), '?': () => this.keys.showModal(),
            '/': () => this.list.input.focus(),
        }[key];
    }

    press(event) {
        // On some keyboards a bracket takes AltGr, which counts as Ctrl and Alt.
        const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
        const action = !isShortcut && this.actionOf(event.key);
        if (!action)
            return;
        event.preventDefault();
        action();
    }
}

function switchTheme() {
    const {dataset} = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
}

// At once, so that the plain text (PG4) is never laid out.
document.documentElement.classList.add('live');
addEventListener('DOMContentLoaded', () => {
    try {
        sources = dataOf('sources');
        new Page();
    } catch (error) {
        document.documentElement.classList.remove('live');
        throw error;
    }
});

// traces/page/elements.js: what the page's scripts share. They run in the order of traces/page.c.
'use strict';

// Such as element('span.mark.lost', {title: 'x'}, 'text', child). Strings become text nodes (PG1).
function element(selector, ...children) {
    const [tag, ...classes] = selector.split('.');
    const node = document.createElement(tag);
    if (classes.length)
        node.className = classes.filter(Boolean).join(' ');
    if (children[0]?.constructor === Object) {
        for (const [name, value] of Object.entries(children.shift())) {
            if (name.startsWith('on'))
                node.addEventListener(name.slice(2), value);
            else if (value !== undefined)
                node.setAttribute(name, value);
        }
    }
    return fill(node, children);
}

// Replaces the node's children. Lists are flattened, and what is absent is left out.
function fill(node, ...children) {
    node.replaceChildren();
    for (const child of children.flat(Infinity)) {
        if (child)
            node.append(child);
    }
    return node;
}

function dataOf(id) {
    return JSON.parse(document.getElementById(id).textContent);
}

function counted(count, noun, nouns = noun + 's') {
    return `${count.toLocaleString('en')} ${count === 1 ? noun : nouns}`;
}

function hex(number, digits) {
    return number.toString(16).padStart(digits, '0');
}

function capitalized(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

// The first index below `count` at which `isPast` holds, which it then does for all later ones.
function firstIndex(count, isPast) {
    let low = 0;
    for (let high = count; low < high;) {
        const middle = (low + high) >> 1;
        if (isPast(middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Each state has a shape of its own, so that colour only repeats it.
const SHAPES = {
    untouched: '·', written: '◇', pending: '○', durable: '■', persisted: '●', arrived: '◐', torn: '◩', lost: '✕',
};

function mark(state, word = state) {
    return element(`span.mark.${state}`, element('i', {'aria-hidden': 'true'}, SHAPES[state]), word);
}

function card(selector, title, ...children) {
    return element(`section.card.${selector}`, element('h3', title), children);
}

// Pairs of a heading and its value. Those without a value are left out.
function factList(...pairs) {
    return element('dl', pairs.filter(pair => pair[1])
        .map(([heading, value]) => [element('dt', heading), element('dd', value)]));
}

let sources = {locations: [], files: []};

// Of anything that has `at`. Undefined if it has no line.
function locationOf(thing) {
    return sources.locations[(thing?.at ?? 0) - 1];
}

const TOKEN = new RegExp([
    String.raw`(/\*.*?(?:\*/|$)|//.*|^\s*\*(?: .*|/|$))`,
    String.raw`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b\d\w*)`,
    String.raw`(^\s*#\s*\w+|\b(?:break|case|const|continue|default|do|else|enum|for|goto|if|inline|` +
        String.raw`return|sizeof|static|struct|switch|typedef|union|void|while)\b)`].join('|'), 'g');

// One line of C, as text nodes and spans.
function highlighted(line) {
    const parts = [];
    let end = 0;
    for (const match of line.matchAll(TOKEN)) {
        const kind = ['comment', 'literal', 'keyword'][match.slice(1).findIndex(Boolean)];
        parts.push(line.slice(end, match.index), element(`span.${kind}`, match[0]));
        end = match.index + match[0].length;
    }
    return [parts, line.slice(end)];
}

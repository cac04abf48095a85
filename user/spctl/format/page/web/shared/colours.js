// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The colours on canvases. Those that depend on the theme come from the style sheet. */

const SERIES = 8;

/** @param {string} text @returns {number} from 0 to 1 */
function hashOf(text) {
	let hash = 0;

	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1) ^ (hash >>> 15);
	return (hash >>> 0) / 2 ** 32;
}

class Colours {
	constructor() {
		const style = getComputedStyle(document.documentElement);
		const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();

		this.dark = document.documentElement.dataset.theme === 'dark';
		this.text = read('text');
		this.dim = read('dim');
		this.line = read('line');
		this.panel = read('panel');
		this.accent = read('accent');
		this.group = read('group');
		this.faded = read('faded');
		this.match = read('match');
		this.other = read('other');
		this.font = `12px ${read('font')}`;
		this.series = Array.from({ length: SERIES }, (_, i) => read(`series-${i}`));
	}

	/**
	 * A light colour in either theme, to be written on with ink().
	 * @param {number} hue
	 * @param {number} strength from 0 to 1
	 */
	tint(hue, strength) {
		return this.dark ? `hsl(${hue}, ${4 + 70 * strength}%, ${67 - 7 * strength}%)` :
			`hsl(${hue}, ${90 * strength ** 0.4}%, ${90 - 24 * strength}%)`;
	}

	/**
	 * The colour of text on a box.
	 * @param {string} fill
	 */
	ink(fill) {
		return fill === this.group || fill === this.faded ? this.text : '#14171d';
	}

	/** @param {string} kind @param {string} name @param {boolean} inlined */
	frame(kind, name, inlined) {
		const hash = hashOf(name), strength = (inlined ? 0.3 : 0.72) + 0.14 * (hash * 64 % 1);

		switch (kind) {
		case 'kernel':
			return this.tint(196 + 22 * hash, strength);
		case 'jit':
			return this.tint(110 + 35 * hash, strength - 0.25);
		case 'interpreted':
			return this.tint(262 + 30 * hash, strength - 0.2);
		case 'incomplete':
			return this.tint(355, 0.4);
		case 'marker':
			return this.group;
		default:
			return this.tint(16 + 28 * hash, strength);
		}
	}

	/**
	 * Red for more, and blue for less.
	 * @param {number} change from -1 to 1
	 */
	change(change) {
		return this.tint(change > 0 ? 2 : 215, 0.2 + 0.8 * Math.abs(change) ** 0.7);
	}

	/** Grey, for no change or one that may be chance. */
	unchanged() {
		return this.tint(0, 0);
	}

	/** @param {string} name */
	span(name) {
		return this.tint(150 + 170 * hashOf(name), 0.5);
	}
}

/** Colours for a key's largest values. One that is among the largest of all keeps its own under every filter. */
class Legend {
	/** @param {Key} key @param {Chosen} chosen */
	constructor(key, chosen) {
		const largest = (/** @type {Float64Array} */ weights) =>
			ranked(key.valueTotals(weights)).filter(value => value > UNKNOWN).slice(0, SERIES);
		const overall = largest(chosen.model.samples.weight);

		this.key = key;
		this.values = largest(chosen.atAnyTime);

		const free = [...Array(SERIES).keys()].reverse().filter(slot => !this.values.includes(overall[slot]));

		/** @type {Map<number, number>} */
		this.slots = new Map(this.values.map(value =>
			[value, overall.includes(value) ? overall.indexOf(value) : free.shift() || 0]));
	}

	/** @param {Colours} colours @param {number} value */
	colour(colours, value) {
		const slot = this.slots.get(value);

		/* (none) and (unknown) come first among the values. */
		return slot !== undefined ? colours.series[slot] : [colours.group, colours.dim][value] || colours.other;
	}
}

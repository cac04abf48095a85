/* Which functions a search finds, and where they are in the flame graph. */

const MATCHES_VISITED = 200;
/** Boxes that are opened in order of width, and in all. Grouping by many values makes millions. */
const OPENED_BY_WIDTH = 3000, OPENED_AT_MOST = 20000;

/**
 * Null if the text is no pattern, or one that anything fits. Brackets, dots and stars alone do not make one,
 * since names such as read_[k] and (*T).Run are full of them.
 * @param {string} text
 */
function patternOf(text) {
	try {
		const pattern = new RegExp(text, 'i');

		return /[|^$\\]|[.\]][*+]/.test(text) && !pattern.test('') ? pattern : null;
	} catch (notPattern) {
		return null;
	}
}

class Search {
	/** @param {Model} model @param {string} text */
	constructor(model, text) {
		const { functions } = model.header, lower = text.toLowerCase();
		const literal = functions.map(name => name.toLowerCase().includes(lower));
		const pattern = literal.includes(true) ? null : patternOf(text);

		this.model = model;
		this.isPattern = pattern !== null;
		/** For each function. */
		this.matches = pattern ? functions.map(name => pattern.test(name)) : literal;
	}

	/**
	 * The weight of the stacks with any of the functions.
	 * @param {Samples} samples
	 */
	weight(samples) {
		const { stacks } = this.model;

		return sumOnce(stacks, samples, 1, node => this.matches[stacks.function[node]] ? 0 : -1)[0];
	}

	/**
	 * For each node, whether a match is at it or further from the flame graph's root.
	 * @param {boolean} inverted
	 */
	leads(inverted) {
		const { parent, function: of } = this.model.stacks;
		const leads = Uint8Array.from(of, id => Number(this.matches[id]));

		for (let node = 1; inverted && node < leads.length; node++)
			leads[node] |= leads[parent[node]];
		for (let node = leads.length - 1; !inverted && node > 0; node--)
			leads[parent[node]] |= leads[node];
		return leads;
	}

	/**
	 * The same tree with only the stacks that have a match.
	 * @param {Tree} tree
	 */
	narrow(tree) {
		const has = this.leads(true), { node } = this.model.samples;
		const weights = tree.samples.weights.map((weight, i) => weight * has[node[i]]);

		return rootBox({ ...tree, samples: new Samples(this.model, weights) });
	}

	/**
	 * The paths to boxes that match, also those too narrow to draw, widest first; and whether there may be others.
	 * A function that calls itself directly counts once.
	 * @param {Tree} tree
	 */
	paths(tree) {
		const leads = this.leads(tree.inverted), found = [];
		/** @type {Box[]} the next is last, and `weights` has theirs */
		const waiting = [this.narrow(tree)];
		const weights = [waiting[0].weight];

		for (let opened = 0; waiting.length && found.length < MATCHES_VISITED && opened < OPENED_AT_MOST; opened++) {
			const box = /** @type {Box} */ (waiting.pop());

			weights.pop();
			if (box instanceof CallBox && this.matches[box.id] &&
				!(box.parent instanceof CallBox && box.parent.id === box.id))
				found.push(box);
			for (const child of [...box.children()].reverse()) {
				if (child instanceof CallBox && !child.nodes.some(node => leads[node]))
					continue;
				const at = opened < OPENED_BY_WIDTH ? lowerBound(weights, child.weight) : weights.length;

				waiting.splice(at, 0, child);
				weights.splice(at, 0, child.weight);
			}
		}
		return { paths: found.sort((a, b) => b.weight - a.weight).map(box => box.path()), more: waiting.length > 0 };
	}
}

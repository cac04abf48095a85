// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Shorter forms of functions' names, of which no two look alike. */

const LIST_NAME_LENGTH = 40;
const LIST_SIGNATURE_LENGTH = 60;

/**
 * Without template arguments, then without parameters, and then without all but the last scopes.
 * @param {string} name
 */
function shorterNames(name) {
	let plain = name;

	for (let last = ''; last !== plain;) {
		last = plain;
		plain = plain.replace(/(?<=\w)(?<!operator)<[^<>]*>/g, '‹›');
	}
	plain = plain.replace(/‹›/g, '<…>');
	const bare = plain.replace(/(?<=[\w>)])\([^()]+\)/g, '(…)'), scopes = bare.split('::');

	return [plain, bare, scopes.slice(-2).join('::'), scopes[scopes.length - 1]];
}

/**
 * The words at which a name parts from each of the others.
 * @param {string} name
 * @param {string[]} others
 */
function differingWords(name, others) {
	const places = new Set(others.map(other => {
		let at = 0;

		while (at < name.length && name[at] === other[at])
			at++;
		return at;
	}));
	const words = [...places].filter(at => at < name.length).sort((a, b) => a - b)
		.map(at => `${/\w*$/.exec(name.slice(Math.max(at - 40, 0), at))}${/.\w*/.exec(name.slice(at))}`);

	return words.filter((word, i) => word !== words[i - 1]).join(' ').trim();
}

class ShortNames {
	/** @param {string[]} functions */
	constructor(functions) {
		this.functions = functions;
		/** @type {Map<string, string[]>} the names that have each form; filled when first needed */
		this.owners = new Map();
		/** @type {Map<string, string[]>} */
		this.known = new Map();
	}

	index() {
		for (const name of this.functions)
			for (const form of new Set(shorterNames(name))) {
				const owners = this.owners.get(form) || [];

				this.owners.set(form, owners);
				owners.push(name);
			}
	}

	/**
	 * The name and its shorter forms, longest first.
	 * @param {string} name
	 */
	all(name) {
		if (!this.owners.size)
			this.index();
		const forms = this.known.get(name) || [name, ...shorterNames(name).map(form => {
			const words = form === name ? '' : differingWords(name, this.owners.get(form) || []);

			return words ? `${form} ‹${words}›` : form;
		})];

		this.known.set(name, forms);
		return forms;
	}

	/**
	 * A long name's end says the most, so its template arguments make way, and then its parameters.
	 * @param {string} name
	 */
	forList(name) {
		if (name.length <= LIST_NAME_LENGTH)
			return name;
		const [, plain, bare] = this.all(name);

		return plain.length > LIST_SIGNATURE_LENGTH ? bare : plain;
	}
}

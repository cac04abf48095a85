/* Shorter forms of functions' names, of which no two look alike. */

const LIST_NAME_LENGTH = 40;
const LIST_SIGNATURE_LENGTH = 60;

/** An operator's brackets are letters of its name. Some compilers write operator< <T> without the space. */
const NAME_TOKENS = /\boperator\s*(?:\(\)|\[\]|<=>|->\*?|<<(?![\w:])=?|>>=?|[<>]=?|[-+*/%^&|~!=,]+) ?|\w+|::|->|[^]/g;
/** Go's folders, and Java's packages. */
const PACKAGE = /^(?:[\w.~-]+\/)+(?=[\w-]+\.)|^(?:[a-z]\w*\.){2,}(?=[A-Z])/;
const CLOSING = new Map([['<', '>'], ['(', ')'], ['{', '}'], ['[', ']']]);

/**
 * What lies between two :: that are outside all brackets. `plain` lacks the template arguments, `bare` the
 * parameters too, and `own` ends before the first of either.
 * @typedef {{whole: string, plain: string, bare: string, own: string}} Scope
 * @typedef {{before: string, own: string, after: string}} NameForm
 */

/** @param {string} name @returns {Scope[]} */
function scopesOf(name) {
	const tokens = name.match(NAME_TOKENS) || [], empty = { whole: '', plain: '', bare: '', own: '' };
	const scopes = [{ ...empty }];
	/** @type {{closing: string, templates: boolean, lists: boolean}[]} whether it is, or is in, one of those */
	const open = [];
	const outside = { closing: '', templates: false, lists: false };

	tokens.forEach((token, i) => {
		const scope = scopes[scopes.length - 1], last = tokens[i - 1] || '', closing = CLOSING.get(token);
		const isConversion = !scope.own && scope.whole.startsWith('operator ');

		if (token === '::' && !open.length && tokens[i + 1] !== '<' && !isConversion) {
			scopes.push({ ...empty });
			return;
		}
		if (open.length && token === open[open.length - 1].closing)
			open.pop();
		const around = open[open.length - 1] || outside;
		let hidden = '';

		if (closing) {
			const followsName = /[\w:>\]]$|^operator/.test(last), templates = followsName && token === '<';
			const lists = templates || (followsName && token === '(' && tokens[i + 1] !== ')');

			if (lists && !open.length && !scope.own)
				scope.own = scope.whole;
			hidden = lists ? '…' : '';
			open.push({ closing, templates: around.templates || templates, lists: around.lists || lists });
		}
		scope.whole += token;
		scope.plain += around.templates ? '' : token + (token === '<' ? hidden : '');
		scope.bare += around.lists ? '' : token + hidden;
	});
	return open.length ? [{ whole: name, plain: name, bare: name, own: name }] : scopes;
}

/**
 * The name; without template arguments; without parameters too; and then with only the last scopes.
 * @param {string} name
 * @returns {NameForm[]}
 */
function formsOf(name) {
	const path = (PACKAGE.exec(name) || [''])[0], scopes = scopesOf(name.slice(path.length));
	const last = scopes[scopes.length - 1], own = last.own || last.bare;
	const form = (/** @type {keyof Scope} */ kind, /** @type {number} */ count) => {
		const before = (count ? '' : path) + scopes.slice(-count, -1).map(scope => `${scope[kind]}::`).join('');

		return last[kind].startsWith(own) ? { before, own, after: last[kind].slice(own.length) } :
			{ before, own: last[kind], after: '' };
	};

	return [form('whole', 0), form('plain', 0), form('bare', 0), form('bare', 2), form('bare', 1)];
}

/** @param {NameForm} form */
function formText({ before, own, after }) {
	return before + own + after;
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
		/** @type {Map<string, NameForm[]>} */
		this.known = new Map();
	}

	index() {
		for (const name of this.functions)
			for (const form of /[^\w]/.test(name) ? new Set(formsOf(name).map(formText)) : [name]) {
				const owners = this.owners.get(form) || [];

				this.owners.set(form, owners);
				owners.push(name);
			}
	}

	/**
	 * Longest first.
	 * @param {string} name
	 */
	forms(name) {
		if (!this.owners.size)
			this.index();
		const forms = this.known.get(name) || formsOf(name).map(form => {
			const text = formText(form), words = text === name ? '' : differingWords(name, this.owners.get(text) || []);

			return words ? { ...form, after: `${form.after} ‹${words}›` } : form;
		});

		this.known.set(name, forms);
		return forms;
	}

	/** @param {string} name */
	all(name) {
		return this.forms(name).map(formText);
	}

	/**
	 * A long name's end says the most, so its template arguments make way, and then its parameters.
	 * @param {string} name
	 */
	forList(name) {
		const [whole, plain, bare] = this.forms(name);

		return name.length <= LIST_NAME_LENGTH ? whole : formText(plain).length > LIST_SIGNATURE_LENGTH ? bare : plain;
	}

	/**
	 * Where there is too little room, all gives way but the function's own name.
	 * @param {string} name
	 */
	element(name) {
		const { before, own, after } = this.forList(name);

		return element('span.function-name', { title: name },
			before !== '' && plain('span.before', element('bdi', { dir: 'ltr' }, before)),
			plain('span.own', own), after !== '' && plain('span.after', after));
	}
}
